package upstream

import (
	"encoding/json"
	"net/http"
	"sync"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// maxParamDepth bounds the search of a schema for x-mcp-header.
const maxParamDepth = 16

// paramHeaders mirrors the arguments that a schema marks with x-mcp-header. A
// stateless server refuses a call without those headers, and a client on stdio
// has no way to send them.
type paramHeaders struct {
	mu      sync.Mutex
	schemas map[string]wire.Object
}

func (p *paramHeaders) learn(page wire.Object) {
	var tools []json.RawMessage
	if json.Unmarshal(page.Get("tools"), &tools) != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.schemas == nil || len(p.schemas) > MaxTools {
		p.schemas = map[string]wire.Object{}
	}
	for _, raw := range tools {
		if tool, err := wire.ParseObject(raw); err == nil {
			p.schemas[tool.Text("name")] = tool.Object("inputSchema")
		}
	}
}

func (p *paramHeaders) mirror(h http.Header, m *wire.Message) {
	if m.Method != "tools/call" {
		return
	}
	p.mu.Lock()
	schema := p.schemas[m.Params.Text("name")]
	p.mu.Unlock()
	mirrorParams(h, schema, m.Params.Object("arguments"), maxParamDepth)
}

func mirrorParams(h http.Header, schema, arguments wire.Object, depth int) {
	properties := schema.Object("properties")
	for _, name := range properties.Names() {
		if !arguments.Has(name) {
			continue
		}
		property, value := properties.Object(name), arguments.Get(name)
		header := property.Text("x-mcp-header")
		switch {
		case value[0] == '{' && depth > 0:
			mirrorParams(h, property, arguments.Object(name), depth-1)
		case !headerName.MatchString(header) || value[0] == '{' || value[0] == '[':
		case value[0] == '"':
			h.Set(wire.HeaderParam+header, wire.HeaderValue(arguments.Text(name)))
		default:
			h.Set(wire.HeaderParam+header, string(value))
		}
	}
}
