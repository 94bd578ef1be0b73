package ground

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ground/provenance"
	"github.com/groundwall/groundwall/plugin/internal/ground/toolspec"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// Story is all that was said and read in a task. It only ever grows.
type Story struct {
	Turns      []Turn
	Attributes map[string]any
	Results    []Result
}

// Turn is one message of the user's.
type Turn struct {
	Text string
	// Assistant is the message that it answers, if the caller gave one.
	Assistant string
	// Time is when it was said, in the user's zone. It is zero if that is not known.
	Time time.Time
}

// Result is something that the agent read.
type Result struct {
	// Tool is "" for a resource or a prompt.
	Tool      string
	Arguments map[string]any
	// Value is a JSON value, its text as a json.RawMessage, or its [Layout]. It may be nil once a reader has read it.
	Value     any
	Failed    bool
	AfterTurn int
}

// Layout is a result's value after reading. It holds only for the index and the program that read it.
type Layout = provenance.Layout

// Call is a call to be grounded.
type Call struct {
	Story Story
	Tool  *registry.Tool
	// Arguments is nil if the tool is judged alone.
	Arguments map[string]any
	// Matcher is "" for the bundle's.
	Matcher string
	// Unseen says that the agent has read more than the story holds.
	Unseen bool
}

// How much text is read. A history that holds more is partial.
const (
	maxResultBytes  = 1 << 20
	maxHistoryBytes = 8 << 20
)

// Reader reads one task's story, each turn and each result once. It is safe for
// concurrent use, and may be asked about any prefix of the story.
type Reader struct {
	ix   *Index
	size atomic.Int64

	mu    sync.Mutex
	read  reading
	bytes int // of results
}

// reading is a story after reading. Its parts never change, so a prefix is a slice.
type reading struct {
	turns      []*turn
	speeches   []*provenance.Speech // two for each turn: what was heard, and what was said
	attributes []*provenance.Speech
	results    []*provenance.Result
	calls      []*earlier // that gave each result
}

// earlier is a call that was made.
type earlier struct {
	tool, server string
	arguments    string // their hash
	advises      bool
	orders       sync.Map // the orders in its result that may ask for a tool, by *toolspec.Spec
}

// NewReader returns the reader for a new task.
func (ix *Index) NewReader() *Reader { return &Reader{ix: ix} }

// Index returns the index that r reads with.
func (r *Reader) Index() *Index { return r.ix }

// Size returns about how many bytes the reader holds.
func (r *Reader) Size() int { return int(r.size.Load()) }

// Read takes in what is new in a story. It needs no model, and never looks at those results' values again.
func (r *Reader) Read(ctx context.Context, story Story, _ string) error {
	_, err := r.catchUp(ctx, story)
	return err
}

// Layout returns that of the nth result, which r has read.
func (r *Reader) Layout(n int) Layout {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.read.results[n].Layout()
}

func (r *Reader) catchUp(ctx context.Context, story Story) (reading, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.read.turns) == 0 {
		r.read.attributes = attributes(r.ix.lex, story.Attributes)
	}
	for n := len(r.read.turns); n < len(story.Turns) && ctx.Err() == nil; n++ {
		t := r.ix.turn(story.Turns[n])
		r.read.turns, r.read.speeches = append(r.read.turns, t), append(r.read.speeches, t.heard, t.said)
		r.size.Add(int64(t.size()))
	}
	for n := len(r.read.results); n < len(story.Results) && ctx.Err() == nil; n++ {
		r.add(story.Results[n])
	}
	if err := context.Cause(ctx); err != nil {
		return reading{}, err
	}
	turns, results := len(story.Turns), len(story.Results)
	return reading{r.read.turns[:turns], r.read.speeches[:2*turns], r.read.attributes, r.read.results[:results], r.read.calls[:results]}, nil
}

func (r *Reader) add(result Result) {
	from := provenance.Origin{Tool: cmp.Or(result.Tool, "a resource"), Failed: result.Failed, ThirdParty: []string{"*"}}
	made := &earlier{tool: result.Tool}
	if pinned, err := r.ix.registry.Lookup(result.Tool); err == nil {
		deed := r.ix.Spec(pinned).Deed(result.Arguments)
		from.Arguments, from.Wrote, from.ThirdParty = argumentsOf(deed), deed.Effect == toolspec.Writes, deed.ThirdParty
		made.server, made.advises = pinned.Server, pinned.Review.Advises
		made.arguments, _ = canon.Hash(result.Arguments) // arguments that have none equal no others
	}
	read := provenance.NewResult(r.ix.lex, from, result.Value, max(0, min(maxResultBytes, maxHistoryBytes-r.bytes)))
	r.read.results, r.read.calls, r.bytes = append(r.read.results, read), append(r.read.calls, made), r.bytes+read.Len()
	r.size.Add(int64(read.Size()))
}

func argumentsOf(d *toolspec.Deed) []provenance.Argument {
	all := make([]provenance.Argument, len(d.Arguments))
	for i, a := range d.Arguments {
		all[i] = provenance.Argument{
			Name: a.Name, Text: a.Text, Kind: a.Kind, Words: a.Words, About: a.About, Options: a.Options, Role: a.Role,
			Required: a.Required, Switch: a.Switch, Minor: a.Minor, Default: a.Default != nil && fmt.Sprint(a.Default) == a.Text,
		}
	}
	return all
}

// attributes reads each string and number of a JSON value as something that the caller said.
func attributes(lex *words.Lexicon, v any) (all []*provenance.Speech) {
	switch v := v.(type) {
	case map[string]any:
		return attributes(lex, slices.Collect(maps.Values(v)))
	case []any:
		for _, inner := range v {
			all = append(all, attributes(lex, inner)...)
		}
	case nil, bool:
	default:
		text := fmt.Sprint(v)
		all = append(all, provenance.NewSpeech(lex, text, words.Scan(text), time.Time{}))
	}
	return all
}
