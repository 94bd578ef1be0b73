package match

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
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// How much of a tool's text is matched. The start of a description says what
// the tool is for, and the rest how to call it.
const (
	maxDescription = 350 // bytes
	maxParameters  = 10
)

// Tool is the pinned text of a tool, made ready to be scored.
type Tool struct {
	*registry.Tool
	Terms lexical.Terms

	words  map[string]float32 // weighs each stem by where it stands
	texts  [2]string          // for the encoder: all of the tool, and its name
	vector atomic.Pointer[semantic.Vector]
}

// NewTool reads a tool, whose description is given without its server's boilerplate.
func NewTool(lex *words.Lexicon, tool *registry.Tool, description string) *Tool {
	review := tool.Review
	t := &Tool{
		Tool: tool, words: map[string]float32{},
		Terms: lexical.Tool{Name: tool.Name, Aliases: review.Aliases, Tags: review.Tags, Description: tool.Description}.Terms(),
	}
	weigh := func(weight float32, texts ...string) {
		for _, stem := range lex.Content(strings.Join(texts, " ")) {
			if actions := lex.ActionsOf(stem); actions != 0 && actions&^(words.Generic|words.Pay) == 0 && actions != words.Pay && !lex.Is(stem, words.Noun) {
				t.words[stem] = max(t.words[stem], weight/2) // "get" fits half of all tools
			} else {
				t.words[stem] = max(t.words[stem], weight)
			}
		}
	}
	description = strings.ToValidUTF8(description[:min(len(description), maxDescription)], "")
	weigh(1, tool.Name)
	weigh(0.6, slices.Concat([]string{tool.Title, description}, review.Aliases, review.Tags)...)
	properties, _ := tool.InputSchema()["properties"].(map[string]any)
	names := slices.Sorted(maps.Keys(properties))
	for i, name := range names {
		schema, _ := properties[name].(map[string]any)
		about, _ := schema["description"].(string)
		choices, _ := schema["enum"].([]any)
		weigh(0.4, name, fmt.Sprint(choices))
		weigh(0.2, about[:min(len(about), maxDescription)])
		names[i] = strings.Join(lexical.Words(name), " ")
	}
	name := strings.Join(lexical.Words(tool.Name), " ")
	t.texts = [2]string{strings.Join(append([]string{name}, review.Aliases...), ", ") + ": " + cmp.Or(description, tool.Title), name}
	if len(names) > 0 {
		t.texts[0] += " (" + strings.Join(names[:min(len(names), maxParameters)], ", ") + ")"
	}
	return t
}

// Weight says how much a stem is the tool's own: 1 in its name, and less in its description or schema.
func (t *Tool) Weight(stem string) float32 { return t.words[stem] }

// Catalogue is the tools that are offered.
type Catalogue struct {
	Tools []*Tool

	servers  map[string]int // numbered, since every ranking has a score for each
	encoding sync.Mutex
	encoded  atomic.Bool
}

// Add offers a tool. It is for a catalogue that is not yet in use.
func (c *Catalogue) Add(t *Tool) {
	if c.Tools = append(c.Tools, t); c.servers == nil {
		c.servers = map[string]int{}
	}
	if _, known := c.servers[t.Server]; !known {
		c.servers[t.Server] = len(c.servers)
	}
}

// Prepare encodes a catalogue, if the matcher uses vectors.
func (m Matcher) Prepare(ctx context.Context, c *Catalogue) error {
	if !m.Embedded || c.encoded.Load() {
		return nil
	}
	for batch := range slices.Chunk(c.Tools, 32) { // batches keep what was done, should the deadline cut a large registry short
		c.encoding.Lock()
		err := m.EncodeTools(ctx, batch...)
		if c.encoding.Unlock(); err != nil {
			return err
		}
	}
	c.encoded.Store(true)
	return nil
}

// EncodeTools gives a vector to each of tools that has none, if the matcher uses any.
func (m Matcher) EncodeTools(ctx context.Context, tools ...*Tool) error {
	tools = slices.DeleteFunc(slices.Clone(tools), func(t *Tool) bool { return !m.Embedded || t.vector.Load() != nil })
	if len(tools) == 0 {
		return nil
	}
	var texts []string
	for _, t := range tools {
		texts = append(texts, t.texts[:]...)
	}
	vectors, err := m.Models.EmbedTools(ctx, m.Encoder, texts)
	if err != nil {
		return err
	}
	for i, t := range tools {
		const nameShare = 0.15 // a cosine with this blend is the blend of the two cosines
		blend := slices.Clone(vectors[2*i])
		for j, x := range vectors[2*i+1][:min(len(blend), len(vectors[2*i+1]))] {
			blend[j] += nameShare * (x - blend[j])
		}
		t.vector.Store(&blend)
	}
	return nil
}
