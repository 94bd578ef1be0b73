package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

// redirect records a statement's redirections. It returns the statement's
// input, and whether its output may hold more than the command's own.
func (a *analysis) redirect(redirections []*syntax.Redirect, w world, in stream) (_ stream, mixed bool) {
	for _, r := range redirections {
		fd := ""
		if r.N != nil {
			fd = r.N.Value
		}
		// A file that is open for reading as 1 or 2 could be opened again, for
		// writing, as /dev/stdout. So input stays on 0.
		input := r.Op == syntax.RdrIn || r.Op == syntax.DplIn || r.Op == syntax.RdrInOut
		if strings.HasPrefix(fd, "{") || input && fd != "" && fd != "0" {
			a.unknown("the redirection of descriptor %s is not analysed", fd)
			continue
		}
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			in = a.document(r, w)
		case syntax.WordHdoc:
			in = exactly(a.value(r.Word, w))
		case syntax.RdrIn:
			in = a.input(r.Word, w)
		case syntax.DplOut:
			mixed = true
			if target := r.Word.Lit(); target != "1" && target != "2" && target != "-" {
				if strings.Trim(target, "0123456789-") == "" {
					a.unknown("the redirection to %s is not analysed", source(r.Word))
				}
				a.open(r.Word, w, files.Write)
			}
		case syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll:
			a.open(r.Word, w, files.Write)
			mixed = mixed || r.Word.Lit() != "/dev/null"
		case syntax.RdrInOut:
			a.open(r.Word, w, files.Write)
			in = stream{}
		default:
			a.unknown("the redirection %s is not analysed", r.Op)
		}
		if fd != "" && fd != "0" && (r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc) {
			in = stream{}
		} else if r.Op == syntax.RdrIn || r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc {
			in.own = true
		}
	}
	return in, mixed
}

func (a *analysis) input(target *syntax.Word, w world) stream {
	if sub, ok := target.Parts[0].(*syntax.ProcSubst); ok && len(target.Parts) == 1 && sub.Op == syntax.CmdIn {
		return a.list(sub.Stmts, []world{w}, stream{}).out
	}
	a.open(target, w, files.Read)
	return stream{}
}

func (a *analysis) open(target *syntax.Word, w world, op files.Op) {
	for _, name := range a.fields([]*syntax.Word{target}, w) {
		if strings.HasPrefix(name.pattern, "/dev/tcp/") || strings.HasPrefix(name.pattern, "/dev/udp/") {
			note(a, &a.facts.Network, "a redirection to "+name.pattern[:len("/dev/tcp")])
			continue
		}
		a.touch(w, op, false, name)
	}
}

// document returns the text of a here-document, where it is plain to see.
func (a *analysis) document(r *syntax.Redirect, w world) stream {
	if r.Hdoc == nil {
		return exactly(word{})
	}
	quoted := r.Word.Lit() == "" || strings.Contains(r.Word.Lit(), `\`)
	var text strings.Builder
	plain := a.spend(int(r.Hdoc.End().Offset()-r.Hdoc.Pos().Offset())) && r.Op == syntax.Hdoc
	for _, part := range r.Hdoc.Parts {
		lit, ok := part.(*syntax.Lit)
		if !ok {
			a.part(part, w, true)
			plain = false
			continue
		}
		text.WriteString(lit.Value)
		plain = plain && (quoted || !strings.Contains(lit.Value, `\`))
	}
	if !plain {
		return stream{}
	}
	return exactly(literal(strings.TrimRight(text.String(), "\n")))
}
