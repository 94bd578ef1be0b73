package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

const (
	listTimeout = 30 * time.Second
	maxRelists  = 4           // for a server that announces changes while it is listed
	absenceAge  = time.Second // the absence of a tool is believed for no longer

	// noHash stands for a definition that cannot be read, or a name with two. No pin has it.
	noHash = "sha256:unreadable"
)

type lister = func(context.Context) ([]json.RawMessage, error)

// A Watch knows which definitions a server publishes now. It learns from the
// lists that pass by, and lists the tools itself when the server has announced
// a change or its knowledge is too old. It is safe for concurrent use.
type Watch struct {
	list    lister
	maxAge  time.Duration
	listing chan struct{} // held while a list is fetched

	mu        sync.Mutex
	tools     map[string]sighting
	listed    time.Time // when the last complete list was asked for
	announced time.Time // when the last change was
}

// A sighting is a manifest hash that was current at some time after asked.
type sighting struct {
	hash  string
	asked time.Time
}

// NewWatch returns a watch whose answers are never older than maxAge. If list
// is nil, it knows only the lists that clients ask for, however old.
func NewWatch(list func(context.Context) ([]json.RawMessage, error), maxAge time.Duration) *Watch {
	return &Watch{list: list, maxAge: maxAge, listing: make(chan struct{}, 1), tools: map[string]sighting{}}
}

// Run lists the tools ahead of need until ctx ends, so that calls need not wait.
func (w *Watch) Run(ctx context.Context) {
	for w.list != nil && w.maxAge > 0 {
		_ = w.refresh(ctx, w.list, time.Now()) // the next call meets the error itself
		select {
		case <-ctx.Done():
			return
		case <-time.After(w.maxAge / 2):
		}
	}
}

// Changed records that the server has announced a change to its tools.
func (w *Watch) Changed() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.announced = time.Now()
}

// Live returns the manifest hash that the server publishes for a tool,
// [gate.Withdrawn] if it has no such tool, or "" if there is no way to know.
func (w *Watch) Live(ctx context.Context, name string) (string, error) {
	return w.live(ctx, name, w.list)
}

func (w *Watch) live(ctx context.Context, name string, list lister) (string, error) {
	tool, announced := w.lookup(name)
	if list == nil {
		if tool.hash != "" && tool.asked.Before(announced) {
			return "", errors.New("the server has announced a change to its tools: list them again")
		}
		return tool.hash, nil
	}
	age := w.maxAge
	if tool.hash == "" {
		age = min(age, absenceAge)
	}
	if err := w.refresh(ctx, list, time.Now().Add(-age)); err != nil {
		return "", fmt.Errorf("the server's tools cannot be compared with their pins: %w", err)
	}
	if tool, _ = w.lookup(name); tool.hash == "" {
		return gate.Withdrawn, nil
	}
	return tool.hash, nil
}

func (w *Watch) lookup(name string) (tool sighting, announced time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.tools[name], w.announced
}

// refresh makes sure of a list asked for after since, and after any announcement.
func (w *Watch) refresh(ctx context.Context, list lister, since time.Time) error {
	if w.fresh(since) {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, listTimeout, fmt.Errorf("waited %v", listTimeout))
	defer cancel()
	select {
	case w.listing <- struct{}{}:
		defer func() { <-w.listing }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for tries := 0; !w.fresh(since); tries++ {
		if tries == maxRelists {
			return errors.New("they change faster than they can be listed")
		}
		asked := time.Now()
		definitions, err := list(ctx)
		if err != nil {
			return err
		}
		w.record(identify(definitions), asked, true)
	}
	return nil
}

func (w *Watch) fresh(since time.Time) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return !w.listed.Before(since) && !w.listed.Before(w.announced)
}

// record takes in a page of tools or, if whole, all of them. A list never
// overrules one that was asked for after it.
func (w *Watch) record(tools []published, asked time.Time, whole bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if asked.Before(w.listed) {
		return
	}
	if whole {
		w.listed = asked
		for name, old := range w.tools {
			if old.asked.Before(asked) {
				delete(w.tools, name)
			}
		}
	}
	for _, tool := range tools {
		old, known := w.tools[tool.name]
		if !old.asked.After(asked) && (known || len(w.tools) < upstream.MaxTools) {
			w.tools[tool.name] = sighting{tool.hash, asked}
		}
	}
}

// published is one entry of a tool list.
type published struct{ name, hash string }

func identify(definitions []json.RawMessage) []published {
	tools := make([]published, len(definitions))
	hashes := map[string]string{}
	for i, raw := range definitions {
		object, _ := wire.ParseObject(raw)
		name, hash := object.Text("name"), manifestHash(raw)
		if twin, ok := hashes[name]; ok && twin != hash {
			hash = noHash
		}
		tools[i].name, hashes[name] = name, hash
	}
	for i := range tools {
		tools[i].hash = hashes[tools[i].name]
	}
	return tools
}

func manifestHash(raw json.RawMessage) string {
	value, _ := canon.ParseDocument(raw)
	if definition, ok := value.(map[string]any); ok {
		if hash, err := registry.ManifestHash(definition); err == nil {
			return hash
		}
	}
	return noHash
}
