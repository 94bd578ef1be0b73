// Package ground gathers the evidence that links a call to the user's words:
// how well the tool fits them, whether they ask for its effect, where each of
// its values came from, and whether a tool's result asked for it instead.
//
// It returns flat facts and holds no thresholds. The Rego in
// policies/groundwall/gate/grounding decides. Start at [Reader.Facts].
package ground

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/memo"
	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// The matchers.
const (
	Lexical    = "lexical"
	Embeddings = "embeddings"
	Verifier   = "llm_verifier"
	Hybrid     = "hybrid"
)

// Bounds of the caches that tasks share.
const (
	cacheLife   = time.Hour
	cachedBytes = 16 << 20 // of turns after reading, and as much of answers
	cachedTools = 10_000   // that builtins were given
)

// Index is what grounding knows of one snapshot's tools. It is safe for
// concurrent use.
type Index struct {
	*shared
	registry *registry.Registry
	profiles *sync.Map // by *registry.Tool
	all      func() *catalogue
}

// shared is the part of an [Index] that does not depend on which tools are offered.
type shared struct {
	lex      *lexical.Lexicon
	settings settings
	models   *semantic.Models
	names    semantic.Names

	turns   *memo.Cache[digest, *turn]
	answers *memo.Cache[question, any]
	offers  *memo.Cache[string, *Index] // by the hash of tools that a builtin was given
}

type digest = [sha256.Size]byte

// settings are those of a bundle that the host needs. The rest are for Rego.
type settings struct {
	Matcher    string
	Borderline float64
	Thresholds struct{ Suggest float64 }
	Credit     struct{ Verb, Thing, Value float64 }
	Weights    struct{ Embeddings, Lexical weights }
}

// question keys the cache of what follows from a task's words and a tool.
type question struct {
	topic    string
	task     digest
	tool     string // its review hash
	embedded bool
	more     string // whatever else the answer depends on
}

// catalogue holds the profile of every offered tool.
type catalogue struct {
	tools    []*profile
	byServer map[string][]*profile
	byNoun   map[string][]*profile // of their names
	embedded lazy[struct{}]
}

// NewIndex returns the index of a snapshot. It reads no tool and loads no
// model until one is needed.
func NewIndex(reg *registry.Registry, bundleSettings map[string]any, lex *lexical.Lexicon, models *semantic.Models) (*Index, error) {
	s := &shared{
		lex: lex, models: models, names: semantic.NamesIn(bundleSettings),
		turns:   memo.New[digest](memo.Options[*turn]{Capacity: cachedBytes, Weight: (*turn).size, MinValues: 4, TTL: cacheLife}),
		answers: memo.New[question](memo.Options[any]{Capacity: cachedBytes, Weight: weigh, MinValues: 4, TTL: cacheLife}),
		offers: memo.New[string](memo.Options[*Index]{
			Capacity: cachedTools,
			Weight:   func(ix *Index) int { return len(ix.registry.Tools()) },
		}),
	}
	text, err := canon.Encode(bundleSettings)
	if err == nil {
		err = canon.Unmarshal(text, &s.settings)
	}
	if err != nil {
		return nil, fmt.Errorf("settings of grounding: %w", err)
	}
	return (&Index{shared: s, profiles: &sync.Map{}}).Subset(reg), nil
}

// Subset returns the index in which only the tools of reg are offered. The two
// share their caches.
func (ix *Index) Subset(reg *registry.Registry) *Index {
	return &Index{ix.shared, reg, ix.profiles, sync.OnceValue(func() *catalogue {
		c := &catalogue{byServer: map[string][]*profile{}, byNoun: map[string][]*profile{}}
		for _, tool := range reg.Tools() {
			p := ix.profile(tool)
			c.tools, c.byServer[tool.Server] = append(c.tools, p), append(c.byServer[tool.Server], p)
			for _, noun := range p.nouns {
				c.byNoun[noun] = append(c.byNoun[noun], p)
			}
		}
		return c
	})}
}

// Writes reports whether a tool may change something: by its annotations or
// its review, and without those by its pinned words.
func (ix *Index) Writes(tool *registry.Tool) bool { return ix.profile(tool).effect != Read }

// Prepare does what would otherwise delay the first calls: it reads every
// tool and, if the matcher needs them, loads the model and the tools' vectors.
// An empty matcher is the bundle's.
func (ix *Index) Prepare(ctx context.Context, matcher string) error {
	m, err := ix.matcher(matcher)
	if err != nil {
		return err
	}
	var loading errgroup.Group
	if m.embedded {
		loading.Go(func() error { return ix.models.Prepare(ctx, ix.names.Embeddings) })
	}
	_, err = m.catalogue(ctx)
	return cmp.Or(loading.Wait(), err)
}

// matcher is an index with one way of scoring.
type matcher struct {
	*Index
	name     string
	embedded bool
	weights  weights
}

func (ix *Index) matcher(name string) (matcher, error) {
	if name == "" {
		name = ix.settings.Matcher
	}
	switch name {
	case Embeddings, Hybrid:
		return matcher{ix, name, true, ix.settings.Weights.Embeddings}, nil
	case Lexical, Verifier:
		return matcher{ix, name, false, ix.settings.Weights.Lexical}, nil
	}
	return matcher{}, fmt.Errorf("unknown matcher %q", name)
}

// catalogue returns every offered tool, ready to be scored.
func (m matcher) catalogue(ctx context.Context) (*catalogue, error) {
	c := m.all()
	if !m.embedded {
		return c, nil
	}
	_, err := c.embedded.get(ctx, func() (struct{}, error) {
		// Batches keep what was done, should the deadline cut a large registry short.
		for batch := range slices.Chunk(c.tools, 32) {
			if err := m.embedTools(ctx, batch...); err != nil {
				return struct{}{}, err
			}
		}
		return struct{}{}, nil
	})
	return c, err
}

// weigh estimates the bytes that an answer keeps alive.
func weigh(answer any) int {
	if s, ok := answer.(*scores); ok {
		return 1024 + s.bytes
	}
	return 1024
}

// cached returns the answer to q, working it out if it is not known. Concurrent
// misses are joined, and errors are not kept.
func cached[T any](ctx context.Context, s *shared, q question, work func(context.Context) (T, error)) (T, error) {
	v, ok := s.answers.Get(q)
	var err error
	if !ok {
		v, err = s.answers.Load(ctx, q, func(ctx context.Context) (any, error) { return work(ctx) })
	}
	answer, _ := v.(T)
	return answer, err
}
