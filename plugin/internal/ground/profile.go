package ground

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// generic are the classes of verbs that say little without their object.
const generic = lexical.Look | lexical.Create | lexical.Update | lexical.Delete | lexical.Run |
	lexical.Work | lexical.Amend | lexical.Undo | lexical.Obey

// How much of a tool's text is matched. The start of a description says what
// the tool is for, and the rest how to call it.
const (
	maxDescription = 350 // bytes
	maxParameters  = 10
)

// profile is what a tool's pinned text says of it.
type profile struct {
	tool  *registry.Tool
	terms lexical.Terms
	// words weighs each stem by where it stands: in the name, the description or the schema.
	words map[string]float32
	// nouns are the words of the name but its verb, and head is the one that it acts on.
	nouns []string
	head  string
	verb  lexical.Verb
	// mentioned are the classes of all verbs in its text, the values of enums included.
	mentioned lexical.Actions
	// lead is the first word of a name that has no listed verb, since it may be an unlisted one.
	lead string

	effect Effect
	// workspace says that the tool edits files or runs commands, which serves any
	// piece of work, whatever its description says.
	workspace bool
	// shell says that it runs what it is given: commands, or SQL.
	shell bool
	// opens says that it takes a link, and nothing to send there.
	opens bool

	parameters func() *parameter
	texts      [2]string // for the encoder: all of the tool, and its name
	vector     atomic.Pointer[semantic.Vector]
}

func (ix *Index) profile(tool *registry.Tool) *profile {
	known, ok := ix.profiles.Load(tool)
	if !ok {
		known, _ = ix.profiles.LoadOrStore(tool, newProfile(ix.lex, tool))
	}
	return known.(*profile) //nolint:forcetypeassert // nothing else is stored
}

func newProfile(lex *lexical.Lexicon, tool *registry.Tool) *profile {
	review := tool.Review
	p := &profile{
		tool:  tool,
		terms: lexical.Tool{Name: tool.Name, Aliases: review.Aliases, Tags: review.Tags, Description: tool.Description}.Terms(),
		words: map[string]float32{},
		parameters: sync.OnceValue(func() *parameter {
			return readParameters(lex, tool.InputSchema(), review.Arguments)
		}),
	}
	description := strings.ToValidUTF8(tool.Description[:min(len(tool.Description), maxDescription)], "")
	properties, _ := tool.InputSchema()["properties"].(map[string]any)
	names := slices.Sorted(maps.Keys(properties))

	weigh := func(weight float32, texts ...string) {
		for _, stem := range lex.Content(strings.Join(texts, " ")) {
			if actions := lex.ActionsOf(stem); actions != 0 && actions&^generic == 0 && !lex.Is(stem, lexical.Noun) {
				p.words[stem] = max(p.words[stem], weight/2) // "get" fits half of all tools
			} else {
				p.words[stem] = max(p.words[stem], weight)
			}
		}
	}
	weigh(1, tool.Name)
	weigh(0.6, slices.Concat([]string{tool.Title, description}, review.Aliases, review.Tags)...)
	kinds, sql := map[lexical.Kind]bool{}, false
	for i, name := range names {
		schema, _ := properties[name].(map[string]any)
		about, _ := schema["description"].(string)
		weigh(0.4, name)
		if choices, ok := schema["enum"].([]any); ok {
			weigh(0.4, fmt.Sprint(choices))
		}
		weigh(0.2, about[:min(len(about), maxDescription)])
		kinds[kindOf(lex, name, schema, review.Arguments)] = true
		sql = sql || isSQL(name, schema)
		names[i] = strings.Join(lexical.Words(name), " ")
	}

	for stem, weight := range p.words {
		if weight > 0.25 {
			p.mentioned |= lex.ActionsOf(stem)
		}
	}
	p.opens = kinds[lexical.URL] && !kinds[lexical.Prose] && !kinds[lexical.ID] && !kinds[lexical.Recipient]
	p.readName(lex, description)
	p.shell = kinds[lexical.Command] && p.effect != Read && (p.verb.Actions == 0 || p.verb.Actions&(lexical.Run|lexical.Look) != 0)
	// A tool that also takes a repository or an account does more than edit a local file.
	local := kinds[lexical.FilePath] && !kinds[lexical.ID] && !kinds[lexical.URL] && !kinds[lexical.Recipient]
	onFiles := len(p.nouns) == 0 || lex.KindOf(p.head) == lexical.FilePath || p.verb.Actions&lexical.Update != 0 && len(p.nouns) == 1
	edits := p.verb.Actions&lexical.Update != 0 || p.verb.Actions&lexical.Create != 0 && kinds[lexical.Prose]
	p.workspace = p.shell && !sql || local && onFiles && edits && p.effect == Write

	name := strings.Join(lexical.Words(tool.Name), " ")
	p.texts = [2]string{strings.Join(append([]string{name}, review.Aliases...), ", ") + ": " + cmp.Or(description, tool.Title), name}
	if len(names) > 0 {
		p.texts[0] += " (" + strings.Join(names[:min(len(names), maxParameters)], ", ") + ")"
	}
	return p
}

// embedTools gives a vector to each of tools that has none.
func (s *shared) embedTools(ctx context.Context, tools ...*profile) error {
	var missing []*profile
	var texts []string
	for _, p := range tools {
		if p.vector.Load() == nil {
			missing, texts = append(missing, p), append(texts, p.texts[:]...)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	vectors, err := s.models.EmbedTools(ctx, s.names.Embeddings, texts)
	if err != nil {
		return err
	}
	for i, p := range missing {
		// A cosine with this blend is the blend of the two cosines.
		const nameShare = 0.15
		blend := slices.Clone(vectors[2*i])
		for j, x := range vectors[2*i+1][:min(len(blend), len(vectors[2*i+1]))] {
			blend[j] += nameShare * (x - blend[j])
		}
		p.vector.Store(&blend)
	}
	return nil
}
