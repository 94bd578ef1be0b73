package oauth

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/groundwall/groundwall/plugin/internal/entrance"
)

// visitTimeout is how long a person has to sign in.
const visitTimeout = 2 * time.Minute

// authorize runs the SDK's flow, with the redirect on a loopback port. The new
// grant keeps the scopes of the former.
func (a *Account) authorize(ctx context.Context, former grant, refusal *http.Response) (g grant, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, visitTimeout, fmt.Errorf("nobody signed in within %v", visitTimeout))
	defer cancel()
	back := &callback{answers: make(chan url.Values, 1)}
	listener, err := entrance.Listener{Addr: "127.0.0.1:" + strconv.Itoa(a.Client.Port), Failed: func(error) { cancel() }}.Serve(ctx, back)
	if err != nil {
		return g, err
	}
	defer func() { _ = listener.Stop(ctx) }()

	server := discover(ctx, a.server, challenged(refusal.Header, metadataParam))
	scopes := strings.Fields(cmp.Or(challenged(refusal.Header, "scope"), strings.Join(server.ScopesSupported, " ")))
	scopes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(former.Scopes, scopes))))
	settings := a.registration(listener.URL+"/callback", scopes)
	settings.ScopeFilter = func([]string) []string { return scopes }
	settings.AuthorizationCodeFetcher = func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		return back.await(ctx, args.URL, a.Visit)
	}
	settings.NewTokenSource = func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		g = grant{server.Resource, c.Scopes, c.ClientID, c.ClientSecret, c.Endpoint.TokenURL, c.Endpoint.AuthStyle, *token}
		return oauth2.StaticTokenSource(token), nil
	}
	handler, err := auth.NewAuthorizationCodeHandler(settings)
	if err != nil {
		return g, err
	}
	// The SDK knows a server by the URL of the request alone.
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, server.Resource, nil)
	if err != nil {
		return g, err
	}
	resp := &http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{}, Body: http.NoBody}
	resp.Header.Set(headerChallenge, fmt.Sprintf("Bearer %s=%q", metadataParam, server.at))
	err = handler.Authorize(ctx, req, resp)
	return g, err
}

func (a *Account) registration(redirect string, scopes []string) *auth.AuthorizationCodeHandlerConfig {
	settings := &auth.AuthorizationCodeHandlerConfig{RedirectURL: redirect, Client: client, RequestRefreshToken: true, AcceptUnadvertisedIss: true}
	if a.Client.ID == "" {
		settings.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Groundwall", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none", Scope: strings.Join(scopes, " "),
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
		return settings
	}
	settings.PreregisteredClient = &oauthex.ClientCredentials{ClientID: a.Client.ID}
	if a.Client.Secret != "" {
		settings.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: a.Client.Secret}
	}
	return settings
}

// A callback is where the browser comes back to.
type callback struct{ answers chan url.Values }

func (c *callback) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if !req.URL.Query().Has("state") {
		http.NotFound(w, req)
		return
	}
	select {
	case c.answers <- req.URL.Query():
	default:
	}
	_, _ = io.WriteString(w, "Groundwall has your answer. You can close this page.\n")
}

// await returns the answer to the request on page. The SDK checks its state and its issuer.
func (c *callback) await(ctx context.Context, page string, visit func(string)) (*auth.AuthorizationResult, error) {
	// The server chose the page, and the system would open a file or another program just as well.
	if !strings.HasPrefix(page, "https://") && !strings.HasPrefix(page, "http://") {
		return nil, fmt.Errorf("the page on which to sign in, %.80q, is no web page", page)
	}
	visit(page)
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case answer := <-c.answers:
		if answer.Has("error") {
			return nil, fmt.Errorf("the answer was %.80q", strings.TrimSpace(answer.Get("error")+" "+answer.Get("error_description")))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
	}
}

// Browse opens a page in $BROWSER, or in the system's browser if there is one.
func Browse(page string) {
	opener := map[string]string{"darwin": "open", "windows": "rundll32 url.dll,FileProtocolHandler"}[runtime.GOOS]
	argv := append(strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("BROWSER")), opener, "xdg-open")), page)
	go func() { _ = exec.CommandContext(context.Background(), argv[0], argv[1:]...).Run() }() // the page has been printed too
}
