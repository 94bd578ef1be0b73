package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/durable"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
)

// A Client is how we are registered with an authorization server. With the zero
// value we register ourselves.
type Client struct {
	ID, Secret string
	// Port is that of the redirect, http://127.0.0.1:PORT/callback. At 0 it is any.
	Port int
}

// Options say where sign-ins are kept, and how a person is reached.
type Options struct {
	// State is the state folder. Tokens are files in its folder "oauth".
	State  string
	Client Client
	// Visit sends a person to the page on which they sign in. If it is nil,
	// only a sign-in that was made before is used.
	Visit func(page string)
}

// An Account is an [http.RoundTripper] that is signed in to one server, once
// that has asked for it. Processes with the same state folder share the sign-in.
type Account struct {
	Options

	server *url.URL
	file   string

	signing sync.Mutex // held while a person is waited for
	failure error      // of that wait, which is not put to them again

	mu    sync.Mutex
	grant *grant // nil until the file is read
}

// SignIn returns e with an account as its transport, unless it is a command or
// has a credential of its own.
func SignIn(e upstream.Endpoint, o Options) upstream.Endpoint {
	server, err := url.Parse(e.URL)
	if err == nil && server.Host != "" && server.User == nil && e.Header.Get("Authorization") == "" && o.State != "" {
		name := strings.TrimPrefix(canon.Sum([]byte(e.URL)), "sha256:")[:32]
		e.Transport = &Account{Options: o, server: server, file: filepath.Join(o.State, "oauth", name+".json")}
	}
	return e
}

// RoundTrip repeats a request that the server refused for its token: first with
// a refreshed token, and then with that of a new sign-in.
func (a *Account) RoundTrip(req *http.Request) (*http.Response, error) {
	g, err := a.current(req.Context())
	if err != nil {
		return nil, err
	}
	resp, err := send(req, g)
	for _, renew := range []func(context.Context, grant, *http.Response) (grant, error){a.refresh, a.signIn} {
		if err != nil || !wantsToken(resp) {
			break
		}
		next, cause := renew(req.Context(), g, resp)
		if errors.Is(cause, errLapsed) {
			continue
		}
		_ = resp.Body.Close()
		if cause != nil {
			return nil, cause
		}
		g = next
		resp, err = send(req, g)
	}
	return resp, err
}

func wantsToken(resp *http.Response) bool {
	return resp.StatusCode == http.StatusUnauthorized ||
		resp.StatusCode == http.StatusForbidden && challenged(resp.Header, "error") == "insufficient_scope"
}

func send(req *http.Request, g grant) (_ *http.Response, err error) {
	req = req.Clone(req.Context())
	if req.GetBody != nil {
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	if g.Token.AccessToken != "" {
		req.Header.Set("Authorization", "Bearer "+g.Token.AccessToken)
	}
	return upstream.Transport.RoundTrip(req)
}

// current returns the grant to try first.
func (a *Account) current(ctx context.Context) (g grant, err error) {
	a.mu.Lock()
	if a.grant != nil {
		g = *a.grant
	} else if g, err = readGrant(a.file); err == nil {
		a.grant = &g
	}
	a.mu.Unlock()
	if err != nil || !g.expired() {
		return g, err
	}
	if fresh, err := a.refresh(ctx, g, nil); err == nil {
		return fresh, nil
	}
	return g, nil // the server has the last word on it
}

// refresh returns a successor of the stale grant. A refresh token may be good
// for one use, so the file is locked, and another process may have been first.
func (a *Account) refresh(ctx context.Context, stale grant, refusal *http.Response) (grant, error) {
	if stale.Token.AccessToken == "" {
		if g, err := readGrant(a.file); err != nil || g.Token.AccessToken == "" {
			return g, errors.Join(err, errLapsed) // and no file is made for a server that has no OAuth
		}
	}
	return a.update(func(g grant) (grant, error) {
		switch {
		case g.Token.AccessToken != stale.Token.AccessToken && g.Token.AccessToken != "" && !g.expired():
			return g, nil
		case refusal != nil && refusal.StatusCode == http.StatusForbidden: // it would get no further scope
			return g, errLapsed
		}
		return g.refreshed(context.WithoutCancel(ctx)) // an answer that is lost could not be had again
	})
}

func (a *Account) update(change func(grant) (grant, error)) (g grant, _ error) {
	if err := durable.MakeFolder(filepath.Dir(a.file), 0o700); err != nil {
		return g, err
	}
	unlock, err := lockedfile.MutexAt(a.file + ".lock").Lock()
	if err != nil {
		return g, err
	}
	defer unlock()
	if g, err = readGrant(a.file); err == nil {
		g, err = change(g)
	}
	if err != nil {
		return g, err
	}
	a.mu.Lock()
	a.grant = &g
	a.mu.Unlock()
	return g, g.write(a.file)
}

// signIn asks a person. A stream that we follow unasked is no reason to.
func (a *Account) signIn(ctx context.Context, stale grant, refusal *http.Response) (grant, error) {
	a.signing.Lock()
	defer a.signing.Unlock()
	switch g, err := readGrant(a.file); {
	case err != nil, g.Token.AccessToken != stale.Token.AccessToken && g.Token.AccessToken != "":
		return g, err
	case refusal.Request.Method != http.MethodPost:
		return g, errLapsed
	case a.Visit == nil:
		return g, errors.New("it answered HTTP 401 or 403: sign in with groundwall pin or adopt, or pass its credential in a header")
	case a.failure != nil:
		return g, a.failure
	}
	g, err := a.authorize(ctx, stale, refusal)
	if err != nil {
		a.failure = fmt.Errorf("it answered HTTP %s, and signing in failed: %.300w", refusal.Status, err)
		return g, a.failure
	}
	return a.update(func(grant) (grant, error) { return g, nil })
}
