package toolspec

import (
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
	"github.com/groundwall/groundwall/plugin/internal/effect/query"
	"github.com/groundwall/groundwall/plugin/internal/effect/shell"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// command narrows the deed of a tool that runs what it is given. This is
// evidence of intent: what a command may touch is for the tool's contract to say.
func (d *Deed) command(a Argument) {
	switch {
	case d.Tool.Annotated && d.Spec.Effect == Reads:
	case a.sql:
		d.statement(a, query.Analyze(a.Text))
	default:
		d.script(a, shell.Analyze(a.Text, shell.Options{Base: files.Base{Directory: "/work", Home: "/home"}}))
	}
}

func (d *Deed) statement(a Argument, facts query.Facts) {
	verbs := slices.Clone(facts.Commands) // such as DropStmt
	for _, w := range facts.Writes {
		table := w.Table[strings.LastIndexByte(w.Table, '.')+1:]
		verbs, d.Things = append(verbs, w.Operation), append(d.Things, d.lex.Content(table)...)
		d.target(a, words.Other, table)
	}
	d.Effect, d.Verb = Reads, words.Verb{}
	if len(facts.Functions)+len(facts.Unknown) > 0 {
		d.Effect, d.Verb.Actions = Writes, words.Run
	}
	if len(verbs) == 0 && len(facts.Unknown) > 0 { // another dialect: its words may raise the effect, and never lower it
		verbs = slices.DeleteFunc(strings.Fields(strings.ToLower(a.Text)), func(word string) bool {
			return !slices.Contains([]string{"insert", "update", "delete", "drop", "truncate", "alter", "create"}, word)
		})
	}
	for _, name := range verbs {
		for _, v := range d.lex.Verbs(name) {
			if d.Verb.Actions |= v.Actions.Writes() &^ words.Amend; d.lex.Grave(v.Actions) != 0 {
				d.Musts = append(d.Musts, v.Verb)
			}
		}
		d.Effect = Writes
	}
}

func (d *Deed) script(a Argument, facts shell.Facts) {
	d.Effect, d.Verb = Writes, words.Verb{Actions: words.Run}
	looks := len(facts.Unknown)+len(facts.Network)+len(facts.Processes)+len(facts.Secrets) == 0 &&
		!slices.ContainsFunc(facts.Programs, func(p shell.Program) bool { return p.Group == "" })
	for _, line := range facts.Subcommands {
		local := strings.HasPrefix(line, "git ") && len(facts.Network) == 0 // a local merge publishes nothing
		for _, v := range d.lex.Verbs(line) {
			if d.Verb.Actions |= v.Actions.Writes(); !local && v.Plain && d.lex.Grave(v.Actions) != 0 && !v.Is(words.Noun) {
				d.Musts = append(d.Musts, v.Verb)
			} else if local {
				d.Verb.Actions &^= d.lex.Grave(v.Actions)
			}
		}
	}
	for _, access := range facts.Accesses {
		looks = looks && access.Op != files.Write && access.Op != files.Remove
		if access.Op == files.Remove && d.Verb.Actions&^words.Generic == 0 { // a move removes too
			d.Musts = append(d.Musts, words.Verb{Actions: words.Delete})
			d.target(a, words.FilePath, strings.TrimPrefix(access.Path, "/work/"))
		}
	}
	if looks {
		d.Effect = Reads
	}
}

// target adds what a command deletes, or a statement changes, as a value of the call.
func (d *Deed) target(a Argument, kind words.Kind, text string) {
	d.Arguments = append(d.Arguments, Argument{Name: a.Name, Text: text, Parameter: Parameter{Kind: kind, Required: true}})
}
