package proxy

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// A client knows a tool, a prompt or an MCP task as SERVER__NAME, and a
// resource as groundwall:SERVER/URI. Results and prose keep a resource's own
// URI, so that is taken too, if only one server has it.
const resourceScheme = "groundwall:"

// maxLinks is how many links in a server's results, and how many subscriptions, are remembered.
const maxLinks = 4096

func qualify(server, name string) string { return server + "__" + name }

func (s *member) qualify(name string) string   { return qualify(s.name, name) }
func (s *member) unqualify(name string) string { return strings.TrimPrefix(name, s.qualify("")) }

// owner returns the server of a qualified name, or nil, and the name that it has there.
func (h *hub) owner(qualified string) (*member, string) {
	for _, s := range slices.Backward(h.members) { // so "a__b" comes before "a"
		if name, ok := strings.CutPrefix(qualified, s.qualify("")); ok {
			return s, name
		}
	}
	return nil, qualified
}

func (s *member) qualifyURI(uri string) string {
	if strings.HasPrefix(uri, "ui://") { // clients know an app by its scheme, and pinned tools name it so
		return uri
	}
	return s.uriPrefix() + uri
}

func (s *member) uriPrefix() string { return resourceScheme + url.PathEscape(s.name) + "/" }

// withResource calls found with the server of a URI and its own form of that, or else refuses m.
func (h *hub) withResource(m *wire.Message, uri string, found func(s *member, uri string)) {
	for _, s := range h.members {
		if own, ok := strings.CutPrefix(uri, s.uriPrefix()); ok {
			found(s, own)
			return
		}
	}
	h.later(m, func() {
		owners := h.holders(uri)
		if len(owners) == 1 {
			found(owners[0], uri)
			return
		}
		why := fmt.Sprintf("no server has the resource %.200q", uri)
		if len(owners) > 1 {
			why = fmt.Sprintf("several servers may have that resource: ask for one such as %.300q", owners[0].uriPrefix()+uri)
		}
		h.write(wire.Failure(m.ID, wire.CodeInvalidParams, why))
	})
}

// holders returns the servers that list or have linked to a URI; or else those
// whose templates fit it; or else all that have resources.
func (h *hub) holders(uri string) []*member {
	var listing sync.WaitGroup
	for _, s := range h.members {
		listing.Go(func() { s.list(resources, nil) })
		listing.Go(func() { s.list(templates, nil) })
	}
	listing.Wait()
	for _, holds := range []func(*member) bool{
		func(s *member) bool {
			return s.linked(uri) || slices.ContainsFunc(s.lastList(resources), func(r wire.Object) bool { return r.Text("uri") == uri })
		},
		func(s *member) bool {
			return slices.ContainsFunc(s.lastList(templates), func(t wire.Object) bool {
				fixed, _, _ := strings.Cut(t.Text("uriTemplate"), "{")
				return strings.HasPrefix(uri, fixed)
			})
		},
		func(s *member) bool { return s.offers("resources") },
	} {
		if found := slices.DeleteFunc(slices.Clone(h.members), func(s *member) bool { return !holds(s) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

// askOfResource sends a request about one resource, and answers in the form of URI that the client used.
func (h *hub) askOfResource(s *member, m *wire.Message, uri string) {
	asked := m.Params.Text("uri")
	h.forward(s, m, m.Params.With("uri", uri), func(response *wire.Message) {
		switch contents := response.Result.List("contents"); {
		case response.Result == nil:
		case m.Method == "resources/subscribe":
			s.locked(func() { remember(s.subscriptions, uri, asked) })
		case m.Method == "resources/unsubscribe":
			s.locked(func() { delete(s.subscriptions, uri) })
		case asked != uri && contents != nil:
			for i, part := range contents {
				contents[i] = part.With("uri", s.qualifyURI(part.Text("uri")))
			}
			response = response.With("result", response.Result.With("contents", contents))
		}
		h.write(response)
	})
}

func (s *member) subscribedAs(uri string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if asked, ok := s.subscriptions[uri]; ok {
		return asked
	}
	return s.qualifyURI(uri)
}

// noteLinks remembers the resources that a result links to.
func (s *member) noteLinks(result wire.Object) {
	if !strings.Contains(string(result.Get("content")), "resource_link") {
		return
	}
	for _, part := range result.List("content") {
		if part.Text("type") == "resource_link" {
			s.locked(func() { remember(s.links, fmt.Sprintf("%.2048s", part.Text("uri")), true) })
		}
	}
}

func (s *member) linked(uri string) (yes bool) {
	s.locked(func() { yes = s.links[uri] })
	return yes
}

// remember sets a key of a bounded map, in place of any other if it is full.
func remember[V any](m map[string]V, key string, value V) {
	for other := range m {
		if len(m) < maxLinks {
			break
		}
		delete(m, other)
	}
	m[key] = value
}

func namesTask(o wire.Object) bool {
	return o.Has("taskId") || o.Has("task") || o.Object("_meta").Has(wire.MetaRelatedTask)
}

// renameTasks returns params or a result with the id of each MCP task in it renamed.
func renameTasks(o wire.Object, rename func(string) string) wire.Object {
	within := func(o wire.Object) wire.Object { return o.With("taskId", rename(o.Text("taskId"))) }
	if o.Has("taskId") {
		o = within(o)
	}
	if task := o.Object("task"); task.Has("taskId") {
		o = o.With("task", within(task))
	}
	if meta := o.Object("_meta"); meta.Object(wire.MetaRelatedTask).Has("taskId") {
		o = o.With("_meta", meta.With(wire.MetaRelatedTask, within(meta.Object(wire.MetaRelatedTask))))
	}
	return o
}
