package proxy

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// A listKind is one of the lists that a hub joins from those of its servers.
type listKind struct {
	method, key string
	capability  string
	// name and uri are the keys of an item that are qualified.
	name, uri string
}

var (
	resources = listKind{"resources/list", "resources", "resources", "name", "uri"}
	templates = listKind{"resources/templates/list", "resourceTemplates", "resources", "name", "uriTemplate"}
	listKinds = map[string]listKind{
		"tools/list":     {"tools/list", "tools", "tools", "name", ""},
		"prompts/list":   {"prompts/list", "prompts", "prompts", "name", ""},
		"tasks/list":     {"tasks/list", "tasks", "tasks", "taskId", ""},
		resources.method: resources,
		templates.method: templates,
	}
)

// list returns the items of all servers, on one page.
func (h *hub) list(kind listKind, params wire.Object) wire.Object {
	h.locked(func() { h.listed[kind.capability] = true })
	parts := make([][]wire.Object, len(h.members))
	var listing sync.WaitGroup
	for i, s := range h.members {
		listing.Go(func() {
			for _, item := range s.list(kind, params.Without("cursor")) {
				name := s.qualify(item.Text(kind.name))
				if kind.uri != "" {
					item = item.With(kind.uri, s.qualifyURI(item.Text(kind.uri)))
				} else if owner, _ := h.owner(name); owner != s { // it would pass for another server's
					continue
				}
				parts[i] = append(parts[i], item.With(kind.name, name))
			}
		})
	}
	listing.Wait()
	return wire.Object{}.With(kind.key, slices.Concat(parts...))
}

// announce tells the client that the lists it has may be out of date.
func (h *hub) announce() {
	for _, capability := range []string{"tools", "prompts", "resources"} {
		var listed bool
		if h.locked(func() { listed = h.listed[capability] && !h.closed }); listed {
			h.write(wire.Request(nil, "notifications/"+capability+"/list_changed", wire.Object{}))
		}
	}
}

// list returns a server's items. If it is down or slow, they are those that it
// gave last, and the client is told when there may be others.
func (s *member) list(kind listKind, params wire.Object) []wire.Object {
	if s.await(); s.behind() || !s.offers(kind.capability) && kind.capability != "tools" {
		return s.lastList(kind)
	}
	done, late := make(chan struct{}), false
	go func() {
		items, err := s.pages(kind, params)
		if err != nil {
			s.Log.WarnContext(s.life, "cannot list", "error", err)
		}
		var wasLate bool
		s.locked(func() {
			if err == nil {
				s.lists[kind.key] = items
			}
			if wasLate = late; late {
				s.lateLists--
			}
			close(done)
		})
		if wasLate && err == nil {
			s.hub.announce()
		}
	}()
	select {
	case <-done:
	case <-time.After(s.Settings.StartTimeout):
		s.locked(func() {
			if late = !isClosed(done); late {
				s.lateLists++
			}
		})
	}
	return s.lastList(kind)
}

// behind reports whether the server cannot be asked for a list now. It will then be announced.
func (s *member) behind() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.missed = s.missed || !s.up
	return !s.up || s.lateLists > 0
}

func (s *member) pages(kind listKind, params wire.Object) (all []wire.Object, _ error) {
	size := 0
	for range upstream.MaxPages {
		var m *wire.Message
		select {
		case m = <-s.hub.ask(s, kind.method, params):
		case <-s.life.Done():
			return nil, errStopping
		}
		switch size += len(m.Raw); {
		case string(m.Error.Get("code")) == fmt.Sprint(wire.CodeNoMethod):
			return nil, nil
		case m.Error != nil:
			return nil, fmt.Errorf("%s: %.300s", kind.method, m.Error.Text("message"))
		case size > upstream.MaxListBytes || len(all) > upstream.MaxTools:
			return nil, fmt.Errorf("%s: more than %d items or %d MiB", kind.method, upstream.MaxTools, upstream.MaxListBytes>>20)
		}
		if all = append(all, m.Result.List(kind.key)...); !m.Result.Has("nextCursor") {
			return slices.DeleteFunc(all, func(item wire.Object) bool { return item == nil }), nil
		}
		params = params.With("cursor", m.Result.Get("nextCursor"))
	}
	return nil, errors.New(kind.method + ": its pages never end")
}

func (s *member) lastList(kind listKind) (items []wire.Object) {
	s.locked(func() { items = s.lists[kind.key] })
	return items
}
