package mcp

import (
	"context"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// RefuseCall returns the response to a tool call that a policy other than the
// gate's has refused, or nil if body is not a tool call.
func RefuseCall(body []byte, why string) []byte {
	m, err := wire.Parse(body)
	if err != nil || !m.IsRequest() || m.Method != methodCall {
		return nil
	}
	return wire.Success(m.ID, toolError(why)).Raw
}

// RefuseStray records and refuses a call that names none of a proxy's servers.
// Even in shadow mode it has nowhere to go.
func (g *Guard) RefuseStray(ctx context.Context, m *wire.Message) *wire.Message {
	req := gate.Request{Token: g.opt.Token, Entrance: g.opt.Entrance, Live: gate.Withdrawn}
	req.Call, req.Unreadable = g.readCall(m)
	g.opt.Gate.Verify(ctx, req)
	why := "no server has a tool of that name: call it as it is listed"
	return wire.Success(m.ID, toolError(call.Denial("", call.UnknownTool, "identity", why).Message()))
}
