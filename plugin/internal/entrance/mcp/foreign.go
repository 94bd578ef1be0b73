package mcp

import "github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"

// RefuseCall returns the response to a tool call that a policy other than the
// gate's has refused, or nil if body is not a tool call.
func RefuseCall(body []byte, why string) []byte {
	m, err := wire.Parse(body)
	if err != nil || !m.IsRequest() || m.Method != methodCall {
		return nil
	}
	return wire.Success(m.ID, toolError(why)).Raw
}
