package mcp

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// checkList shows a page of tools to the watch, and hides from the client those
// that are not pinned as they stand, or cannot be called. The cursor stays, even
// on an emptied page.
func (g *Guard) checkList(ctx context.Context, r *request, m *wire.Message) *wire.Message {
	definitions, err := upstream.PageTools(m.Result)
	tools := identify(definitions)
	if r.watch != nil {
		r.watch.record(tools, r.sent, false)
	}
	snap, noPolicy := g.opt.Gate.Snapshot(ctx)
	if err == nil {
		err = noPolicy
	}
	if err != nil {
		if g.opt.Gate.Shadowed(snap, g.opt.Server, "") {
			return m
		}
		return wire.Failure(m.ID, wire.CodeInternal, "the tool list was withheld: "+err.Error())
	}
	shown := make([]json.RawMessage, 0, len(tools))
	for i, tool := range tools {
		pin := g.pinned(snap.Registry, tool.name)
		accepted := pin.Accepting(tool.hash)
		if accepted != nil && accepted.Unusable() == nil || g.opt.Gate.Shadowed(snap, g.opt.Server, tool.name) {
			shown = append(shown, definitions[i])
			continue
		}
		why := "it differs from its pin"
		if pin == nil {
			why = "it is not pinned"
		} else if accepted != nil {
			why = accepted.Unusable().Error()
		}
		id := fmt.Sprintf("%.200s", g.id(tool.name))
		if logged, _ := g.hidden.Get(id + tool.hash); !logged {
			g.hidden.Set(id+tool.hash, true)
			g.opt.Log.WarnContext(ctx, "hiding a tool", "tool", id, "why", why)
		}
	}
	if len(shown) == len(definitions) {
		return m
	}
	return m.With("result", m.Result.With("tools", shown))
}
