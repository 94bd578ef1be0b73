package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/groundwall/groundwall/plugin/internal/base/memo"
)

// RelayPath is where a [Relay] has its endpoints, beside /.well-known/.
const RelayPath = "/oauth/"

const providerMemory = 5 * time.Minute

// A Relay lets a client that dials the proxy sign in to the server behind it.
//
// A client accepts only metadata that names the URL which it dialled, and a
// server only a token that was issued for its own. So the relay stands in for
// the authorization server, and passes each step on with the resource renamed.
// It has no client id and no session, keeps no token, and decides nothing.
type Relay struct {
	http.ServeMux

	server    *url.URL
	origins   []string
	hint      atomic.Value // the place of the metadata, as the server's last challenge had it
	providers *memo.Cache[string, *provider]
}

// A provider is a server with the authorization server that it trusts.
type provider struct {
	resource resource
	issuer   oauthex.AuthServerMeta
}

// NewRelay returns the relay for the server at a URL, or for "" one that knows
// no page. The origins are those beside loopback that may use the proxy.
func NewRelay(server string, origins []string) *Relay {
	r := &Relay{origins: origins, providers: memo.New[string](memo.Options[*provider]{Capacity: 8, TTL: providerMemory})}
	r.hint.Store("")
	if u, err := url.Parse(server); err == nil && u.Host != "" {
		r.server = u
		for pattern, step := range map[string]func(*visit) error{
			"GET " + resourcePath: (*visit).describeResource, "GET " + resourcePath + "/": (*visit).describeResource,
			"GET " + issuerPath: (*visit).describeIssuer, "GET " + issuerPath + "/": (*visit).describeIssuer,

			"POST " + RelayPath + "register": (*visit).register,
			"GET " + RelayPath + "authorize": (*visit).authorize,
			"GET " + returnPath + "{to}":     (*visit).comeBack,
			"POST " + RelayPath + "token":    (*visit).token,
		} {
			r.HandleFunc(pattern, func(w http.ResponseWriter, req *http.Request) { r.serve(w, req, step) })
		}
	}
	return r
}

var metadataInChallenge = regexp.MustCompile(`(?i)\b` + metadataParam + `\s*=\s*("[^"]*"|[^\s,]*)`)

// Redirect makes the challenges in the server's response to req point to us.
func (r *Relay) Redirect(h http.Header, req *http.Request) {
	hint := challenged(h, metadataParam)
	if hint == "" {
		return
	}
	r.hint.Store(hint)
	ours := fmt.Sprintf("%s=%q", metadataParam, r.origin(req)+resourcePath+strings.TrimSuffix(req.URL.EscapedPath(), "/"))
	challenges := h.Values(headerChallenge)
	for i, challenge := range challenges {
		challenges[i] = metadataInChallenge.ReplaceAllLiteralString(challenge, ours)
	}
}

// origin returns the proxy's own, as the client has it. TLS may have ended before us.
func (r *Relay) origin(req *http.Request) string {
	if req.TLS != nil || r.listed("https://"+req.Host) {
		return "https://" + req.Host
	}
	return "http://" + req.Host
}

func (r *Relay) listed(origin string) bool {
	return slices.ContainsFunc(r.origins, func(o string) bool { return strings.EqualFold(o, origin) })
}

var errNoProvider = errors.New("the server names no authorization server")

func (r *Relay) provider(ctx context.Context) (*provider, error) {
	hint, _ := r.hint.Load().(string)
	return r.providers.Load(ctx, hint, func(ctx context.Context) (*provider, error) {
		server := discover(ctx, r.server, hint)
		issuer, err := auth.GetAuthServerMetadata(ctx, server.AuthorizationServers[0], client)
		if issuer == nil && server.at == "" {
			return nil, errNoProvider
		} else if issuer == nil {
			return nil, errors.Join(errors.New("the authorization server's metadata cannot be had"), err)
		}
		return &provider{server, *issuer}, nil
	})
}

// A visit is one request to the relay.
type visit struct {
	*provider

	relay *Relay
	w     http.ResponseWriter
	req   *http.Request
	// origin is the proxy's own, and self the issuer that it stands in as.
	origin, self string
}

// A fault is the client's own.
type fault struct{ error }

func (r *Relay) serve(w http.ResponseWriter, req *http.Request, step func(*visit) error) {
	v := &visit{relay: r, w: w, req: req, origin: r.origin(req), self: r.origin(req) + strings.TrimSuffix(RelayPath, "/")}
	var err error
	if v.provider, err = r.provider(req.Context()); err == nil {
		err = step(v)
	}
	switch {
	case errors.Is(err, errNoProvider):
		http.NotFound(w, req)
	case errors.As(err, new(fault)):
		v.reply(http.StatusBadRequest, map[string]string{"error": "invalid_request", "error_description": err.Error()})
	case err != nil:
		v.reply(http.StatusBadGateway, map[string]string{"error": "server_error", "error_description": err.Error()})
	}
}

func (v *visit) reply(status int, body any) {
	v.w.Header().Set("Content-Type", "application/json")
	v.w.Header().Set("Cache-Control", "no-store")
	v.w.WriteHeader(status)
	_ = json.NewEncoder(v.w).Encode(body) // to a client that may have gone
}

func (v *visit) describeResource() error {
	v.reply(http.StatusOK, oauthex.ProtectedResourceMetadata{
		Resource: v.origin + strings.TrimPrefix(v.req.URL.EscapedPath(), resourcePath), AuthorizationServers: []string{v.self},
		ScopesSupported: v.resource.ScopesSupported, ResourceName: v.resource.ResourceName,
	})
	return nil
}

func (v *visit) describeIssuer() error {
	real := v.issuer
	ours := map[string]any{
		"issuer": v.self, "authorization_endpoint": v.self + "/authorize", "token_endpoint": v.self + "/token",
		"authorization_response_iss_parameter_supported": v.detours(),
		// Such a document lists the client's own redirects, and none of ours.
		"client_id_metadata_document_supported": real.ClientIDMetadataDocumentSupported && !v.detours(),
	}
	for key, values := range map[string][]string{
		"response_types_supported": {"code"}, "scopes_supported": real.ScopesSupported, "grant_types_supported": real.GrantTypesSupported,
		"code_challenge_methods_supported": real.CodeChallengeMethodsSupported, "token_endpoint_auth_methods_supported": real.TokenEndpointAuthMethodsSupported,
	} {
		if values != nil {
			ours[key] = values
		}
	}
	if real.RegistrationEndpoint != "" {
		ours["registration_endpoint"] = v.self + "/register"
	}
	if real.RevocationEndpoint != "" {
		ours["revocation_endpoint"] = real.RevocationEndpoint
	}
	v.reply(http.StatusOK, ours)
	return nil
}
