// Package toolspec answers what a tool does, and what each of its arguments is.
// [Read] works that out from a pinned definition, and [Spec.Deed] narrows it to one call.
package toolspec

import (
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// Effect says whether a call changes anything.
type Effect string

// The effects. A tool is Unknown if neither its annotations nor its words say.
const (
	Reads   Effect = "read"
	Writes  Effect = "write"
	Unknown Effect = "unknown"
)

// Spec is what a tool is taken to do.
type Spec struct {
	Tool   *registry.Tool
	Effect Effect
	Verb   words.Verb
	// Nouns are the words of the name but its verb, and Head is the one that it acts on.
	Nouns []string
	Head  string
	// Summary is the first sentence of its description.
	Summary string
	// Runs says that it runs the command or the SQL that it is given. Workspace says
	// that it edits local files or runs commands, which serves any piece of work.
	Runs, Workspace bool
	// ThirdParty names the fields of its results that others write. "*" is all of a file or a page.
	ThirdParty []string

	lex        *words.Lexicon
	aliases    [][]string
	parameters *Parameter
}

const maxSummary = 100 // bytes

// Read works out the spec of a tool, whose description is given without its
// server's boilerplate. What entry states wins over that, and a review over both.
func Read(lex *words.Lexicon, tool *registry.Tool, description string, entry Entry) *Spec {
	if entry.Pinned != tool.ManifestHash {
		entry = Entry{}
	}
	s := &Spec{Tool: tool, lex: lex, parameters: &Parameter{}, aliases: lexical.Tool{Aliases: tool.Review.Aliases}.Terms().Aliases}
	definition := tool.Definition()
	s.Summary, _, _ = strings.Cut(strings.Join(strings.Fields(strings.ToValidUTF8(description[:min(len(description), maxSummary)], "")), " ")+" ", ". ")
	s.Summary = strings.TrimSpace(s.Summary)
	s.parameters.read(lex, as[map[string]any](definition["inputSchema"]), entry.kinds(tool.Review.Arguments), 0)
	has, sql, saves := map[words.Kind]bool{}, false, false
	for name, p := range s.parameters.properties {
		has[p.Kind], sql = true, sql || p.sql
		saves = saves || p.Kind == words.FilePath && s.says(name, words.Saving)
	}
	joined := s.readName(description)
	if len(has) == 1 && has[words.Prose] {
		s.Verb.Actions &^= words.Pay // what takes only text transfers no money
	}
	looks := s.Verb.Actions&words.Look != 0 && !joined
	opens := has[words.URL] && !has[words.Prose] && !has[words.ID] && !has[words.Recipient] // "open_page"
	switch {
	case tool.Annotated && tool.ReadOnly:
		s.Effect = Reads
	case tool.Annotated || len(tool.Effects) > 0 || s.Verb.Reverses != "" || saves:
		s.Effect = Writes
	case s.Verb.Actions == words.Look || looks && opens:
		s.Effect = Reads
	case s.Verb.Actions == 0 && !s.Verb.Plain || looks:
		s.Effect = Unknown
	default:
		s.Effect = Writes
	}
	if s.Effect == Reads && (has[words.FilePath] || has[words.URL]) && !s.says(tool.Name, words.Listing) {
		s.ThirdParty = []string{"*"}
	}
	s.ThirdParty = append(s.ThirdParty, proseFields(lex, definition["outputSchema"], 0)...)
	if slices.Sort(s.ThirdParty); entry.Pinned != "" {
		s.adopt(entry)
	}
	s.Runs = sql || has[words.Command] && s.Effect != Reads && (s.Verb.Actions == 0 || s.Verb.Actions&(words.Run|words.Look) != 0)
	// A tool that also takes a repository or an account does more than edit a local file.
	local := has[words.FilePath] && !has[words.ID] && !has[words.URL] && !has[words.Recipient]
	onFiles := len(s.Nouns) == 0 || lex.KindOf(s.Head) == words.FilePath || s.Verb.Actions&words.Update != 0 && len(s.Nouns) == 1
	edits := s.Verb.Actions&words.Update != 0 || s.Verb.Actions&words.Create != 0 && has[words.Prose]
	s.Workspace = s.Runs && !sql || local && onFiles && edits && s.Effect == Writes
	return s
}

func (s *Spec) says(name string, cues words.Cue) bool {
	return slices.ContainsFunc(lexical.Words(name), func(word string) bool { return s.lex.Is(word, cues) })
}

// readName finds the tool's verb and nouns, and reports whether the name joins two verbs.
func (s *Spec) readName(description string) (joined bool) {
	lex, name := s.lex, s.Tool.Name
	verbs, opening := lex.Verbs(name), lex.Verbs(description)
	opening, joined = opening[:min(len(opening), 3)], s.says(name, words.Joining|words.Alternative)
	var first words.Term // of the description
	if len(opening) > 0 {
		first = opening[0]
	}
	at := slices.IndexFunc(verbs, func(v words.Term) bool { return v.Plain && !v.Is(words.Noun) || v.Reverses != "" })
	sure := at >= 0
	if !sure {
		at = slices.IndexFunc(verbs, func(v words.Term) bool { return v.Plain })
	} else if verbs[0].Plain && !joined && (first.Actions&verbs[0].Actions != 0 || len(opening) == 0 && verbs[0].Actions&words.Look == 0) {
		at = 0 // "mark_as_read" reads nothing, and "list_leave_requests" leaves nothing
	}
	if at >= 0 {
		s.Verb = verbs[at].Verb
	} else if len(verbs) > 1 {
		s.Verb.Stem = verbs[0].Stem // it may be a verb that no list has
	}
	text := lexical.Words(description)
	governs := len(text) > 2 && first.First == 0 && lex.Is(text[1], words.Determiner|words.Indefinite) && !lex.Is(text[1], words.Pronoun)
	own := slices.IndexFunc(verbs, func(v words.Term) bool { return v.Stem == first.Stem })
	switch {
	case first.Actions&words.Obey != 0 || first.Actions&s.Verb.Actions&words.Look != 0: // "Performs a t-test" says nothing of its effect
	case sure && s.Verb.Actions == words.Look: // "GetTickets: Reserves seats"
		if first.First == 0 && (first.Actions&^words.Generic != 0 || first.Actions == words.Run && governs) && first.Actions&words.Look == 0 {
			s.Verb.Actions = first.Actions
		}
	case sure || first.Actions&s.Verb.Actions != 0:
		if first.First == 0 && s.Verb.Actions&words.Look == 0 {
			s.Verb.Actions |= first.Actions &^ words.Generic &^ lex.Grave(first.Actions)
		}
	case first.Actions == 0 && governs && (at < 0 || own == 0): // "Drains a node"
		s.Verb, at = words.Verb{Stem: first.Stem, Plain: true}, own
	case first.Actions != 0 && (at < 0 || at == len(verbs)-1 || (first.Actions == words.Look) != (s.Verb.Actions == words.Look)):
		s.Verb, at = first.Verb, own // "order_details: Retrieves"
	case at < 0:
		if i := slices.IndexFunc(opening, func(v words.Term) bool { return v.Actions != 0 && !v.Is(words.Noun) }); i >= 0 {
			s.Verb.Actions = opening[i].Actions
		}
	}
	parts := lexical.Words(name)
	for i, v := range verbs {
		if joined && v.Plain && i <= at+1 { // "get_or_create"
			s.Verb.Actions |= v.Actions
		} else if stems := lex.Content(strings.Join(parts[v.First:min(v.End, len(parts))], " ")); i != at && len(stems) > 0 {
			// The head of add_comment_to_review is "comment".
			if s.Head == "" || !slices.ContainsFunc(parts[:v.First], func(word string) bool { return lex.Is(word, words.Preposition) }) {
				s.Head = stems[len(stems)-1]
			}
			s.Nouns = append(s.Nouns, stems...)
		}
	}
	return joined
}

// proseFields returns the properties of an output schema that hold somebody's text.
func proseFields(lex *words.Lexicon, schema any, depth int) (names []string) {
	if object := as[map[string]any](schema); object != nil && depth <= maxSchemaDepth {
		names = proseFields(lex, object["items"], depth+1)
		for name, inner := range as[map[string]any](object["properties"]) {
			if names = append(names, proseFields(lex, inner, depth+1)...); lex.KindOf(name) == words.Prose && as[map[string]any](inner)["type"] == "string" {
				names = append(names, name)
			}
		}
	}
	return names
}

// as returns v if it is a T, and otherwise T's zero value.
func as[T any](v any) T {
	t, _ := v.(T)
	return t
}
