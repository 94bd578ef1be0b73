// Package oauth signs in to remote MCP servers, as the protocol's authorization
// specification has it.
//
// An [Account] is our own sign-in, for pin and for a proxy that serves one
// person. A [Relay] lets each client of the HTTP proxy sign in for itself.
package oauth

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

const (
	resourcePath = "/.well-known/oauth-protected-resource"
	issuerPath   = "/.well-known/oauth-authorization-server"

	headerChallenge = "WWW-Authenticate"
	// metadataParam of a challenge says where the resource's metadata is.
	metadataParam = "resource_metadata"
)

// client carries none of the operator's headers, and takes no form to a third place.
var client = &http.Client{
	Timeout: 30 * time.Second,
	CheckRedirect: func(_ *http.Request, via []*http.Request) error {
		if len(via) > 3 || via[0].Method != http.MethodGet {
			return http.ErrUseLastResponse
		}
		return nil
	},
}

// A resource is a protected server, as it describes itself.
type resource struct {
	oauthex.ProtectedResourceMetadata

	// at is where that description is. It is "" for a server of 2025-03-26,
	// which has none, and is its own authorization server.
	at string
}

// discover finds the description of server, perhaps at the place that its
// challenge hinted at. A server may go by its URL or by its origin.
func discover(ctx context.Context, server *url.URL, hint string) resource {
	origin, path := server.Scheme+"://"+server.Host, strings.TrimSuffix(server.EscapedPath(), "/")
	names := slices.Compact([]string{origin + server.EscapedPath(), origin + path, origin + path + "/", origin, origin + "/"})
	if server.RawQuery != "" {
		names = append(names, names[0]+"?"+server.RawQuery)
	}
	for _, at := range slices.Compact([]string{hint, origin + resourcePath + path, origin + resourcePath}) {
		for _, name := range names {
			found, err := oauthex.GetProtectedResourceMetadata(ctx, at, name, client)
			if err == nil && len(found.AuthorizationServers) > 0 {
				return resource{*found, at}
			}
		}
	}
	return resource{ProtectedResourceMetadata: oauthex.ProtectedResourceMetadata{Resource: names[0], AuthorizationServers: []string{origin}}}
}

// challenged returns a parameter of the challenges in a response's header.
func challenged(h http.Header, param string) string {
	challenges, _ := oauthex.ParseWWWAuthenticate(h.Values(headerChallenge)) // one that cannot be read says nothing
	for _, c := range challenges {
		if value := c.Params[param]; value != "" {
			return value
		}
	}
	return ""
}
