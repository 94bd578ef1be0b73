package gateway

import (
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/entrance/gateway/dialect"
)

// Providers put their own prefixes before these, such as /v1 and /openai/deployments/NAME.
var (
	suffixes = map[dialect.API]string{dialect.Chat: "/chat/completions", dialect.Responses: "/responses", dialect.Anthropic: "/messages"}
	// harmlessPosts and harmlessGets cannot return a tool call.
	harmlessPosts = []string{
		"/embeddings", "/moderations", "/rerank", "/messages/count_tokens", "/responses/input_tokens",
		"/audio/speech", "/audio/transcriptions", "/audio/translations", "/images/generations", "/images/edits",
	}
	harmlessGets = regexp.MustCompile(`/models(/[^/]+){0,2}$`)
)

// route returns the API in which a request converses, or else whether it may pass unread.
func route(r *http.Request) (_ dialect.API, harmless bool) {
	// A path that a server could read in another way is neither.
	p := strings.TrimSuffix(r.URL.Path, "/")
	if path.Clean(p) != p || strings.ContainsAny(p, `;?#\%`) {
		return nil, false
	}
	if r.Method != http.MethodPost {
		return nil, r.Method == http.MethodGet && harmlessGets.MatchString(p)
	}
	for api, suffix := range suffixes {
		if strings.HasSuffix(p, suffix) {
			return api, false
		}
	}
	return nil, slices.ContainsFunc(harmlessPosts, func(suffix string) bool { return strings.HasSuffix(p, suffix) })
}
