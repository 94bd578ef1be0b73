package gateway

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

const headerNow = "Groundwall-Now"

// credentialHeaders carry a provider's key, or say whose account it is used for.
var credentialHeaders = []string{"Authorization", "X-Api-Key", "Api-Key", "X-Goog-Api-Key", "Openai-Organization", "Openai-Project"}

// credentialParams carry the key in the URL, as Google and Azure allow.
var credentialParams = []string{"key", "api-key", "api_key", "subscription-key", "access_token"}

// A caller is who sends a request, by its head.
type caller struct {
	principal  string
	attributes map[string]any
	// now is the user's time, in their zone.
	now time.Time
	// token is that of the application's own task, if it keeps one.
	token string
	// scope is a digest of the credential, the principal and the attributes. No
	// conversation is found from another scope.
	scope string

	// idempotencyKey and retrying are how SDKs say that a request is not their first attempt.
	idempotencyKey string
	retrying       bool
}

func callerOf(r *http.Request, c config.Gateway) (who caller, err error) {
	h, query := r.Header, r.URL.Query()
	if c.PrincipalHeader != "" {
		if who.principal, err = sole(h, c.PrincipalHeader); err != nil {
			return who, err
		} else if who.principal == "" {
			return who, fmt.Errorf("the header %s must say whom the request acts for", c.PrincipalHeader)
		}
	}
	who.attributes = map[string]any{}
	for _, pair := range c.AttributeHeaders {
		name, header, _ := strings.Cut(pair, "=")
		if value, err := sole(h, header); err != nil {
			return who, err
		} else if value != "" {
			who.attributes[name] = value
		}
	}
	if who.token, err = sole(h, wire.HeaderTask); err != nil {
		return who, err
	}
	if who.now = time.Now(); h.Get(headerNow) != "" {
		if who.now, err = call.ParseTime(h.Get(headerNow), time.Local); err != nil {
			return who, fmt.Errorf("the header %s: %w", headerNow, err)
		}
	}
	attempt, _ := strconv.Atoi(h.Get("X-Stainless-Retry-Count"))
	who.idempotencyKey, who.retrying = h.Get("Idempotency-Key"), attempt > 0

	scope := []any{who.principal, who.attributes, who.token}
	for _, name := range credentialHeaders {
		scope = append(scope, h.Values(name))
	}
	for _, name := range credentialParams {
		if query.Has(name) {
			scope = append(scope, query[name])
		}
	}
	text, err := json.Marshal(scope)
	who.scope = fmt.Sprintf("%x", sha256.Sum256(text))
	return who, err
}

// sole returns a header that may be given once. A second could be a client's own, before the one that a proxy added.
func sole(h http.Header, name string) (string, error) {
	if len(h.Values(name)) > 1 {
		return "", fmt.Errorf("the header %s is given more than once", name)
	}
	return strings.TrimSpace(h.Get(name)), nil
}

// ownHeaders are those that are meant for the gateway, and do not go on to the provider.
func ownHeaders(c config.Gateway) []string {
	names := []string{wire.HeaderTask, headerNow, c.PrincipalHeader}
	for _, pair := range c.AttributeHeaders {
		_, header, _ := strings.Cut(pair, "=")
		names = append(names, header)
	}
	return names
}
