package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// The limits of one server's list.
const (
	MaxTools     = 20_000
	MaxPages     = 2_000
	MaxListBytes = 64 << 20
)

const (
	maxRelists = 3

	listTimeout = 2 * time.Minute // a launcher such as npx may download the server first
	probeWait   = 3 * time.Second // a legacy server may ignore server/discover

	statelessVersion = "2026-07-28"
	handshakeVersion = "2025-11-25"
)

// A Listing is what a server says of itself and its tools.
type Listing struct {
	Name, Version string
	Protocol      string            // the revision that was spoken
	Tools         []json.RawMessage // as the server wrote them, in its order
}

// ListTools connects to a server of any revision, lists all its tools, and
// disconnects.
func ListTools(ctx context.Context, e Endpoint) (Listing, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	listing, err := listOnce(ctx, e, !e.Handshake)
	if errors.Is(err, errProbeFatal) {
		return listOnce(ctx, e, false)
	}
	return listing, err
}

// errProbeFatal marks a command that ended when it was probed, as some do on
// any request before initialize.
var errProbeFatal = errors.New("the server ended on server/discover")

func listOnce(ctx context.Context, e Endpoint, probe bool) (Listing, error) {
	var (
		changed atomic.Bool
		self    atomic.Pointer[Conn]
	)
	c, err := Dial(e, func(m *wire.Message) {
		if m.Method == ToolsChanged {
			changed.Store(true)
		}
		if c := self.Load(); c != nil && m.IsRequest() {
			go func() { _ = c.Send(answer(m)) }()
		}
	})
	if err != nil {
		return Listing{}, err
	}
	self.Store(c)
	defer c.Close()

	listing, meta, err := introduce(ctx, c, probe)
	if err != nil {
		if probe && c.Err() != nil {
			return Listing{}, errProbeFatal
		}
		return Listing{}, err
	}
	// Servers add tools once they know the client, perhaps between our pages.
	for range maxRelists {
		changed.Store(false)
		if listing.Tools, err = c.Tools(ctx, meta); err != nil {
			return Listing{}, err
		}
		if !changed.Load() {
			break
		}
	}
	return listing, nil
}

// introduce finds the server's revision, and returns the _meta that requests
// need in it.
func introduce(ctx context.Context, c *Conn, probe bool) (Listing, wire.Object, error) {
	// Some servers offer a tool only to a client that could serve its requests.
	none := wire.Object{}
	capabilities := none.With("sampling", none).With("roots", none).
		With("elicitation", none.With("form", none).With("url", none))
	client := none.With("name", "groundwall").With("version", "1")
	meta := none.With(wire.MetaVersion, statelessVersion).With(wire.MetaCapabilities, capabilities).With(wire.MetaClient, client)

	discover := func(ctx context.Context) (Listing, bool, error) {
		result, err := c.Call(ctx, "server/discover", none.With("_meta", meta))
		return describe(result.Object("_meta").Object(wire.MetaServer), statelessVersion), isStateless(result), err
	}
	var probeErr error
	if probe {
		brief, cancel := context.WithTimeout(ctx, probeWait)
		listing, ok, err := discover(brief)
		cancel()
		if ok {
			return listing, meta, nil
		}
		probeErr = err
	}

	hello := none.With("protocolVersion", handshakeVersion).With("capabilities", capabilities).With("clientInfo", client)
	result, err := c.Call(ctx, "initialize", hello)
	if err != nil {
		if errors.Is(probeErr, context.DeadlineExceeded) { // perhaps stateless, and slow to start
			if listing, ok, _ := discover(ctx); ok {
				return listing, meta, nil
			}
		}
		return Listing{}, nil, err
	}
	return describe(result.Object("serverInfo"), result.Text("protocolVersion")), nil, c.Send(wire.Request(nil, initialized, none))
}

// isStateless reads a result of server/discover.
func isStateless(result wire.Object) bool {
	var versions []string
	return json.Unmarshal(result.Get("supportedVersions"), &versions) == nil && slices.Contains(versions, statelessVersion)
}

func describe(info wire.Object, protocol string) Listing {
	return Listing{Name: info.Text("name"), Version: info.Text("version"), Protocol: protocol}
}

// answer replies to a server's request as a client with nothing to offer.
func answer(m *wire.Message) *wire.Message {
	switch m.Method {
	case "ping":
		return wire.Success(m.ID, wire.Object{})
	case "roots/list":
		return wire.Success(m.ID, wire.Object{}.With("roots", []json.RawMessage{}))
	}
	return wire.Failure(m.ID, wire.CodeNoMethod, "this client only lists tools")
}

// Tools lists every page of the server's tools. In the stateless revision meta
// is the _meta of each request; in the others it is nil.
func (c *Conn) Tools(ctx context.Context, meta wire.Object) ([]json.RawMessage, error) {
	params := wire.Object{}
	if meta != nil {
		params = params.With("_meta", meta)
	}
	all, size, cursors := []json.RawMessage{}, 0, map[string]bool{}
	for range MaxPages {
		page, err := c.Call(ctx, "tools/list", params)
		if err != nil {
			return nil, err
		}
		tools, err := PageTools(page)
		if err != nil {
			return nil, err
		}
		all = append(all, tools...)
		if size += len(page.Get("tools")) + len(page.Get("nextCursor")); size > MaxListBytes || len(all) > MaxTools {
			return nil, fmt.Errorf("tools/list: more than %d tools or %d MiB", MaxTools, MaxListBytes>>20)
		}
		if !page.Has("nextCursor") {
			return all, nil
		}
		cursor := page.Get("nextCursor")
		if cursors[wire.Key(cursor)] {
			return nil, fmt.Errorf("tools/list: the server repeats the cursor %.80s, so its list never ends", cursor)
		}
		cursors[wire.Key(cursor)] = true
		params = params.With("cursor", cursor)
	}
	return nil, fmt.Errorf("tools/list: more than %d pages", MaxPages)
}

// PageTools returns the definitions in one result of tools/list.
func PageTools(page wire.Object) ([]json.RawMessage, error) {
	if err := page.Unambiguous("tools", "nextCursor"); err != nil {
		return nil, fmt.Errorf("tools/list: %w", err)
	}
	var tools []json.RawMessage
	if json.Unmarshal(page.Get("tools"), &tools) != nil {
		return nil, errors.New(`tools/list: the result has no "tools" array`)
	}
	return tools, nil
}
