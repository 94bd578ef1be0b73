package ground

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/groundwall/groundwall/plugin/internal/base/memo"
	"github.com/groundwall/groundwall/plugin/internal/ground/judge"
	"github.com/groundwall/groundwall/plugin/internal/ground/match"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
	"github.com/groundwall/groundwall/plugin/internal/ground/toolspec"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// Bounds of the caches that tasks share.
const (
	cacheLife   = time.Hour
	cachedBytes = 16 << 20 // of turns after reading
	cachedTools = 10_000   // that builtins were given
)

// Index is what grounding knows of one snapshot's tools. It is safe for concurrent use.
type Index struct {
	*shared
	registry  *registry.Registry
	tools     *sync.Map // by *registry.Tool
	catalogue func() *catalogue
}

// shared is the part of an [Index] that does not depend on which tools are offered.
type shared struct {
	lex         *words.Lexicon
	settings    settings
	entries     map[string]map[string]toolspec.Entry // by server and name
	boilerplate func() map[string]string             // by server
	models      *semantic.Models
	names       semantic.Names
	judge       *judge.Judge
	warnings    []string

	readTurns *memo.Cache[[sha256.Size]byte, *turn]
	offers    *memo.Cache[string, *Index] // by the hash of tools that a builtin was given
}

// tool is a pinned tool, after reading.
type tool struct {
	*toolspec.Spec
	text *match.Tool
}

// catalogue holds every offered tool.
type catalogue struct {
	match.Catalogue
	byNoun     map[string][]tool // of their names
	workspaces map[string]bool   // the servers that edit local files or run commands
}

// NewIndex returns the index of a snapshot, given the settings and toolspecs of its
// bundle. It reads no tool and loads no model until one is needed.
func NewIndex(reg *registry.Registry, bundleSettings, toolspecs map[string]any, lex *words.Lexicon, models *semantic.Models) (*Index, error) {
	names := semantic.NamesIn(bundleSettings)
	s := &shared{
		lex: lex, models: models, names: names, judge: judge.New(models, names.Judge),
		boilerplate: sync.OnceValue(func() map[string]string { return boilerplate(reg) }),
		readTurns:   memo.New[[sha256.Size]byte](memo.Options[*turn]{Capacity: cachedBytes, Weight: (*turn).size, MinValues: 4, TTL: cacheLife}),
		offers:      memo.New[string](memo.Options[*Index]{Capacity: cachedTools, Weight: func(ix *Index) int { return len(ix.registry.Tools()) }}),
	}
	if err := s.configure(bundleSettings, toolspecs); err != nil {
		return nil, err
	}
	return (&Index{shared: s, tools: &sync.Map{}}).Subset(reg), nil
}

// Subset returns the index in which only the tools of reg are offered. The two share their caches.
func (ix *Index) Subset(reg *registry.Registry) *Index {
	return &Index{ix.shared, reg, ix.tools, sync.OnceValue(func() *catalogue {
		c := &catalogue{byNoun: map[string][]tool{}, workspaces: map[string]bool{}}
		for _, pinned := range reg.Tools() {
			t := ix.tool(pinned)
			c.Add(t.text)
			c.workspaces[pinned.Server] = c.workspaces[pinned.Server] || t.Workspace
			for _, noun := range t.Nouns {
				c.byNoun[noun] = append(c.byNoun[noun], t)
			}
		}
		return c
	})}
}

func (ix *Index) tool(pinned *registry.Tool) tool {
	known, ok := ix.tools.Load(pinned)
	if !ok {
		description := ix.description(pinned)
		spec := toolspec.Read(ix.lex, pinned, description, ix.entries[pinned.Server][pinned.Name])
		known, _ = ix.tools.LoadOrStore(pinned, tool{spec, match.NewTool(ix.lex, pinned, description)})
	}
	return known.(tool) //nolint:forcetypeassert // nothing else is stored
}

func (s *shared) description(t *registry.Tool) string {
	return strings.TrimPrefix(t.Description, s.boilerplate()[t.Server])
}

// boilerplate returns, for each server, the sentences with which all its descriptions begin. They tell no tool from another.
func boilerplate(reg *registry.Registry) map[string]string {
	descriptions, shared := map[string][]string{}, map[string]string{}
	for _, t := range reg.Tools() {
		descriptions[t.Server] = append(descriptions[t.Server], t.Description)
	}
	for server, all := range descriptions {
		first, last, n := slices.Min(all), slices.Max(all), 0
		for n < len(first) && first[n] == last[n] {
			n++
		}
		if end := max(strings.LastIndex(first[:n], ". "), strings.LastIndex(first[:n], ": ")); end > 0 && len(all) > 2 {
			shared[server] = first[:end+2]
		}
	}
	return shared
}

// Entries returns what each of one server's tools is taken to do, by its name.
func Entries(reg *registry.Registry, lex *words.Lexicon) map[string]toolspec.Entry {
	entries, s := map[string]toolspec.Entry{}, shared{boilerplate: sync.OnceValue(func() map[string]string { return boilerplate(reg) })}
	for _, t := range reg.Tools() {
		entries[t.Name] = toolspec.Read(lex, t, s.description(t), toolspec.Entry{}).Entry()
	}
	return entries
}

// Spec returns what a tool is taken to do.
func (ix *Index) Spec(pinned *registry.Tool) *toolspec.Spec { return ix.tool(pinned).Spec }

// Writes reports whether a tool may change something.
func (ix *Index) Writes(pinned *registry.Tool) bool { return ix.Spec(pinned).Effect != toolspec.Reads }

// Prepare does what would otherwise delay the first calls: it reads every tool and, if the
// matcher needs them, loads the model and the tools' vectors. An empty matcher is the bundle's.
func (ix *Index) Prepare(ctx context.Context, matcher string) error {
	m, err := ix.matcher(matcher)
	if err != nil {
		return err
	}
	var loading errgroup.Group
	if m.Embedded {
		loading.Go(func() error { return ix.models.Prepare(ctx, m.Encoder) })
	}
	err = m.Prepare(ctx, &ix.catalogue().Catalogue)
	return cmp.Or(loading.Wait(), err)
}

// The matchers.
const (
	Lexical    = "lexical"
	Embeddings = "embeddings"
	Verifier   = "llm_verifier"
	Hybrid     = "hybrid"
)

func (ix *Index) matcher(name string) (match.Matcher, error) {
	if name = cmp.Or(name, ix.settings.Matcher); !slices.Contains([]string{Lexical, Embeddings, Verifier, Hybrid}, name) {
		return match.Matcher{}, fmt.Errorf("unknown matcher %q", name)
	}
	return match.Matcher{Models: ix.models, Encoder: ix.names.Embeddings, Embedded: name == Embeddings || name == Hybrid}, nil
}
