package ground

import (
	"fmt"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
	"github.com/groundwall/groundwall/plugin/internal/effect/shell"
	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// command narrows the deed of a tool that runs what it is given. A command that
// can only look is a read, and one that deletes or publishes must be asked for
// in those words. This is evidence of intent: what a command may touch is for
// the tool's contract to say.
func (d *deed) command(name string, value any) {
	lex := d.lex
	text, _ := value.(string)
	if words, ok := value.([]any); ok {
		text = strings.Trim(fmt.Sprintf("%q", words), "[]")
	}
	d.effect, d.verb = Write, lexical.Verb{Actions: lexical.Run}
	looks := strings.TrimSpace(text) != ""
	for statement := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(";|&\n(", r) }) {
		words := strings.Fields(statement)
		// A program and its subcommands, as in "gh pr merge", or a statement's keyword.
		for _, word := range words[:min(len(words), 3)] {
			if strings.ContainsAny(word, "-./=") {
				break
			}
			if verbs := lex.Verbs(word); len(verbs) == 1 && verbs[0].Plain {
				d.verb.Actions |= verbs[0].Actions.Writes()
				if lex.Grave(verbs[0].Actions) != 0 && !verbs[0].Noun && !slices.Contains(words, "git") || word == "push" {
					d.musts = append(d.musts, verbs[0])
				}
			}
		}
	}
	if d.parameters().property(name).sql {
		looks = looks && readsOnly(text)
	} else {
		facts := shell.Analyze(text, shell.Options{Base: files.Base{Directory: "/work", Home: "/home"}})
		looks = looks && len(facts.Unknown)+len(facts.Network)+len(facts.Processes)+len(facts.Secrets) == 0 &&
			!slices.ContainsFunc(facts.Programs, func(p shell.Program) bool { return p.Group == "" })
		for _, access := range facts.Accesses {
			looks = looks && access.Op != files.Write && access.Op != files.Remove
			if access.Op == files.Remove && d.verb.Actions&^generic == 0 { // a move removes too
				d.musts = append(d.musts, lexical.Verb{Actions: lexical.Delete})
				path := strings.TrimPrefix(access.Path, "/work/")
				d.removed = append(d.removed, argument{name: name, text: path, parameter: undeclared, kind: lexical.FilePath, value: lex.Value(path)})
			}
		}
	}
	if looks {
		d.effect, d.verb, d.musts = Read, lexical.Verb{Actions: lexical.Look}, nil
	}
}

// readsOnly reports whether SQL of any dialect is plainly one query. The
// keywords are the language's, so no word list has them.
func readsOnly(sql string) bool {
	words := lexical.Words(strings.ToLower(sql))
	among := func(list string) func(string) bool {
		return func(word string) bool { return slices.Contains(strings.Fields(list), word) }
	}
	return len(words) > 0 && among("select with show describe explain")(words[0]) &&
		!strings.Contains(strings.TrimRight(sql, "; \n"), ";") &&
		!slices.ContainsFunc(words, among("insert update delete merge into drop alter create truncate grant call copy"))
}
