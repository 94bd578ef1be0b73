package wire

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
)

// Headers of Streamable HTTP.
const (
	HeaderSession = "Mcp-Session-Id"
	HeaderVersion = "Mcp-Protocol-Version"
	HeaderMethod  = "Mcp-Method"
	HeaderName    = "Mcp-Name"
	HeaderParam   = "Mcp-Param-"
)

// Mirror sets the headers in which a stateless request repeats its body.
func Mirror(h http.Header, m *Message) {
	h.Set(HeaderVersion, m.Meta().Text(MetaVersion))
	h.Set(HeaderMethod, m.Method)
	if name := Subject(m); name != "" {
		h.Set(HeaderName, HeaderValue(name))
	}
}

// CheckMirror returns an error if those headers say something other than the
// body does. We judge the body, and a router behind us may trust the headers.
func CheckMirror(h http.Header, m *Message) error {
	for _, pair := range [][2]string{{HeaderMethod, m.Method}, {HeaderName, Subject(m)}} {
		for _, value := range h.Values(pair[0]) {
			if pair[1] != "" && plainValue(value) != pair[1] {
				return fmt.Errorf("header %s is %.80q but the body says %.80q", pair[0], value, pair[1])
			}
		}
	}
	return nil
}

// Subject returns the tool, prompt, resource or MCP task that a request names.
func Subject(m *Message) string {
	switch {
	case m.Method == "tools/call" || m.Method == "prompts/get":
		return m.Params.Text("name")
	case m.Method == "resources/read":
		return m.Params.Text("uri")
	case strings.HasPrefix(m.Method, "tasks/"):
		return m.Params.Text("taskId")
	}
	return ""
}

const base64Open, base64Close = "=?base64?", "?="

// HeaderValue returns s in a form that is safe in a header.
func HeaderValue(s string) string {
	unsafe := strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' })
	if unsafe || s != strings.TrimSpace(s) || strings.HasPrefix(s, base64Open) {
		return base64Open + base64.StdEncoding.EncodeToString([]byte(s)) + base64Close
	}
	return s
}

func plainValue(s string) string {
	inner, opened := strings.CutPrefix(s, base64Open)
	inner, closed := strings.CutSuffix(inner, base64Close)
	if b, err := base64.StdEncoding.DecodeString(inner); opened && closed && err == nil {
		return string(b)
	}
	return s
}

// Headers of our own. Each can also travel in _meta, under its [MetaKey].
const (
	HeaderTask        = "Groundwall-Task"
	HeaderCertificate = "Groundwall-Certificate"
	HeaderSalt        = "Groundwall-Arguments-Salt"
)

// MetaKey returns the key in _meta for one of our headers, such as "groundwall/task".
func MetaKey(header string) string { return strings.Replace(strings.ToLower(header), "-", "/", 1) }
