// Package snapshot turns a policy bundle into something that decides.
//
// A [Source] is read from a folder or from OPA. [Source.Freeze] checks it and
// joins it with the gate's own Rego and defaults, into bytes that hold all
// that can change a verdict. [Thaw] compiles such bytes, whether they were
// frozen just now or years ago.
package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	opa "github.com/open-policy-agent/opa/v1/version"
	"golang.org/x/sync/errgroup"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
	"github.com/groundwall/groundwall/plugin/internal/policy/engine"
	"github.com/groundwall/groundwall/plugin/internal/registry"

	_ "github.com/groundwall/groundwall/plugin/internal/policy/builtin" // the gate's Rego calls them
)

const (
	root  = "groundwall"
	query = "data.groundwall.gate.main"
	// frozenVersion is the format that is written. Format 1 is read too: it
	// lacks the version of the facts, which a binary that writes it never checks,
	// and its Rego orders values of any two types.
	frozenVersion = 2
)

// versions are those of the code and the model that work on a snapshot.
var versions = map[string]string{"opa": opa.Version, "encoder": semantic.DefaultEncoder + "@" + semantic.DefaultRevision}

// Snapshot is a compiled policy. It is immutable and safe for concurrent use.
type Snapshot struct {
	// Hash is that of the frozen bytes.
	Hash     string
	Registry *registry.Registry
	Engine   *engine.Engine
	// Facts is the version of the facts that its Rego expects. Unless that is
	// this binary's, Ground is nil, and only recorded answers can be replayed.
	Facts  int
	Ground *ground.Index
	// Settings is data.groundwall.settings, with the defaults filled in.
	Settings map[string]any

	shadowed map[string]bool // by server
	warnings []string        // of its source
}

// Options say what a snapshot runs on.
type Options struct {
	Engine engine.Options
	Models *semantic.Models
}

// frozen is the stored form of a snapshot.
type frozen struct {
	Version int `json:"version"`
	Facts   int `json:"facts"`
	// Bundle is the user's, and Gate what the binary added to it.
	Bundle   part              `json:"bundle"`
	Gate     part              `json:"gate"`
	Versions map[string]string `json:"versions"`

	builtInWords bool // it has this binary's word lists, and no others
	warnings     []string
}

type part struct {
	Modules map[string]string `json:"modules"`
	Data    map[string]any    `json:"data"`
}

// Warm does the part of [Source.Compile] that is the same for every bundle, so
// that a short-lived process can have it done while it waits for the disk.
func Warm() {
	go builtInLexicon() //nolint:errcheck // Compile meets any error again
	if known, err := loadSchemas(); err == nil {
		_ = known.check("tools.json", nil, "", "")
	}
}

// Freeze checks the source and returns its stored form.
func (s *Source) Freeze() ([]byte, error) {
	f, _, err := s.freeze()
	if err != nil {
		return nil, err
	}
	return f.encode()
}

// Compile is [Source.Freeze] and [Thaw] in one.
func (s *Source) Compile(ctx context.Context, o Options) (_ *Snapshot, stored []byte, _ error) {
	f, tools, err := s.freeze()
	if err != nil {
		return nil, nil, err
	}
	var encoding errgroup.Group
	var hash string
	encoding.Go(func() (err error) {
		stored, err = f.encode()
		hash = canon.Sum(stored)
		return err
	})
	snap, err := f.compile(ctx, tools, o)
	if err := cmp.Or(encoding.Wait(), s.locate(err)); err != nil {
		return nil, nil, err
	}
	snap.Hash, snap.warnings = hash, slices.Concat(s.warnings, f.warnings)
	return snap, stored, nil
}

// Thaw compiles a stored snapshot.
func Thaw(ctx context.Context, stored []byte, o Options) (*Snapshot, error) {
	var f frozen
	if err := canon.Unmarshal(stored, &f); err != nil {
		return nil, fmt.Errorf("stored snapshot: %w", err)
	}
	if f.Version == 1 {
		f.Facts = 1
	} else if f.Version != frozenVersion {
		return nil, fmt.Errorf("a snapshot of format %d needs a newer groundwall", f.Version)
	}
	tools, err := registry.Load(object(f.Bundle.Data, root))
	if err != nil {
		return nil, err
	}
	snap, err := f.compile(ctx, tools, o)
	if err == nil {
		snap.Hash = canon.Sum(stored)
	}
	return snap, err
}

// SourceOf returns the user's bundle in a stored snapshot, without its name and manifest.
func SourceOf(stored []byte) (*Source, error) {
	var f frozen
	if err := canon.Unmarshal(stored, &f); err != nil {
		return nil, fmt.Errorf("stored snapshot: %w", err)
	}
	return &Source{Modules: f.Bundle.Modules, Data: f.Bundle.Data}, nil
}

func (s *Source) freeze() (*frozen, *registry.Registry, error) {
	f, tools, err := s.assemble()
	if err != nil {
		return nil, nil, err
	}
	f.warnings, err = s.checkOrderings(f.Bundle.Modules, tools)
	return f, tools, cmp.Or(err, s.locate(checkContractFields(tools)))
}

// assemble makes only the checks that every release has made.
func (s *Source) assemble() (*frozen, *registry.Registry, error) {
	tools, err := s.Registry()
	if err != nil {
		return nil, nil, err
	}
	bundle, shared, err := s.used(tools)
	if err != nil {
		return nil, nil, s.locate(err)
	}
	gate, err := builtIn()
	if err != nil {
		return nil, nil, err
	}
	if s.ejected() {
		gate.Modules = map[string]string{}
	}
	gate.Data = merge(gate.Data, map[string]any{root: map[string]any{"loaded": map[string]any{"shared": shared}}})
	return &frozen{frozenVersion, ground.FactsVersion, bundle, gate, versions, object(bundle.Data, root, "words") == nil, nil}, tools, nil
}

func (f *frozen) encode() ([]byte, error) {
	return canon.Encode(map[string]any{ // as a JSON value, a large registry is written in one pass
		"version":  f.Version,
		"facts":    f.Facts,
		"bundle":   map[string]any{"modules": f.Bundle.Modules, "data": f.Bundle.Data},
		"gate":     map[string]any{"modules": f.Gate.Modules, "data": f.Gate.Data},
		"versions": f.Versions,
	})
}

// program joins the two parts. Word lists are returned apart: like the
// registry, they are for the host, and stay out of the engine's memory.
func (f *frozen) program() (_ engine.Program, lists map[string]any) {
	data := merge(f.Gate.Data, f.Bundle.Data)
	ours := maps.Clone(object(data, root))
	lists = object(ours, "words")
	for _, key := range hostOnly {
		delete(ours, key)
	}
	data[root] = ours
	modules := maps.Clone(f.Bundle.Modules)
	maps.Copy(modules, f.Gate.Modules)
	return engine.Program{Modules: modules, Data: data, Query: query, StrictOrder: f.Version > 1}, lists
}

// compile returns the snapshot without its hash.
func (f *frozen) compile(ctx context.Context, tools *registry.Registry, o Options) (_ *Snapshot, err error) {
	program, lists := f.program()
	snap := &Snapshot{
		Registry: tools,
		Facts:    f.Facts,
		Settings: object(program.Data, root, "settings"),
		shadowed: map[string]bool{},
	}
	for server := range object(f.Bundle.Data, root, "tools") {
		if shadow, ok := object(f.Bundle.Data, root, "tools", server)["shadow"].(bool); ok {
			snap.shadowed[server] = shadow
		}
	}
	var indexing sync.WaitGroup
	var indexErr error
	if f.Facts == ground.FactsVersion {
		indexing.Go(func() { snap.Ground, indexErr = f.index(tools, snap.Settings, lists, o.Models) })
	}
	snap.Engine, err = engine.Compile(ctx, program, o.Engine)
	indexing.Wait()
	if err := cmp.Or(indexErr, err); err != nil {
		return nil, err
	}
	return snap, nil
}

func (f *frozen) index(tools *registry.Registry, settings, lists map[string]any, models *semantic.Models) (*ground.Index, error) {
	lexicon := builtInLexicon
	if !f.builtInWords {
		lexicon = func() (*words.Lexicon, error) { return words.NewLexicon(lists) }
	}
	lex, err := lexicon()
	if err != nil {
		return nil, registry.Problemf([]string{"words"}, "%v", err)
	}
	return ground.NewIndex(tools, settings, object(f.Bundle.Data, root, "toolspecs"), lex, models)
}

// Subset returns the same policy over only the named tools, for judging cases
// that each offer their own.
func (s *Snapshot) Subset(names []string) (*Snapshot, error) {
	tools, err := s.Registry.Subset(names)
	if err != nil {
		return nil, err
	}
	subset := *s
	subset.Registry, subset.Ground = tools, s.Ground.Subset(tools)
	return &subset, nil
}

// Outdated reports whether s was made for older facts than this binary's.
func (s *Snapshot) Outdated() bool { return s.Facts < ground.FactsVersion }

// CheckFacts returns why this binary cannot decide new calls under s, or nil.
func (s *Snapshot) CheckFacts() error {
	remedy := "start a gate of this version with the bundle, or publish a new revision to one, once no older gate is left"
	switch {
	case s.Facts == ground.FactsVersion:
		return nil
	case s.Facts > ground.FactsVersion:
		remedy = "upgrade this gate"
	}
	return fmt.Errorf("the snapshot in force was made for version %d of grounding's facts, and this groundwall has version %d: %s",
		s.Facts, ground.FactsVersion, remedy)
}

// Warnings returns a sentence for each part of the bundle that loads, but does not do what it says.
func (s *Snapshot) Warnings() []string {
	if s.Ground == nil {
		return s.warnings
	}
	return slices.Concat(s.warnings, s.Ground.Warnings())
}

// Shadowed reports whether the bundle puts a tool, pinned or not, in shadow mode.
func (s *Snapshot) Shadowed(server, name string) bool {
	if tool, err := s.Registry.Lookup(server + "/" + name); err == nil && tool.Review.Shadow != nil {
		return *tool.Review.Shadow
	}
	if shadow, ok := s.shadowed[server]; ok {
		return shadow
	}
	return s.Settings["shadow"] == true
}

// Test runs the bundle's Rego tests. They see all of its data.
func (s *Source) Test(ctx context.Context, o engine.Options) ([]engine.TestResult, error) {
	f, _, err := s.freeze()
	if err != nil {
		return nil, err
	}
	program, _ := f.program()
	program.Data = merge(s.Data, program.Data)
	for name, text := range s.Modules {
		if isTest(name) {
			program.Modules[name] = text
		}
	}
	return engine.Test(ctx, program, o)
}
