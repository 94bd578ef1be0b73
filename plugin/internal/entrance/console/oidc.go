package console

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/auth"
)

const (
	callbackPath    = "/signin/callback"
	signInTTL       = 10 * time.Minute
	providerTimeout = 10 * time.Second
)

// A provider signs people in by OpenID Connect's code flow, with PKCE. What a
// sign-in must remember is in a cookie, so a stranger can make us keep nothing.
type provider struct {
	issuer   string
	settings config.Console
	// idTokens checks tokens as the gate's routes do, but with the console as their audience.
	idTokens auth.Checker
	endpoint atomic.Pointer[oauth2.Endpoint]
}

// Examine returns why a console with these settings would have no way to sign in.
func Examine(c config.Config) error {
	_, err := newProvider(c)
	return err
}

// newProvider returns nil if the settings name none.
func newProvider(c config.Config) (*provider, error) {
	switch {
	case c.Identity.Issuer == "" && c.Console.ClientID == "":
		return nil, nil
	case c.Identity.Issuer == "":
		return nil, errors.New("console.client_id needs the identity provider to be named, under identity")
	case c.Console.ClientID == "":
		return nil, errors.New("with an identity provider, the console needs console.client_id\nhint: register a client whose redirect URI is the console's " + callbackPath)
	}
	c.Identity.Audience = c.Console.ClientID
	checker, err := auth.New(c)
	return &provider{issuer: c.Identity.Issuer, settings: c.Console, idTokens: checker}, err
}

// client finds the provider's endpoints on first use, so that a gate starts while it is away.
func (p *provider) client(ctx context.Context, origin string) (*oauth2.Config, error) {
	if p.endpoint.Load() == nil {
		found, err := auth.Discover(ctx, p.issuer)
		if err != nil {
			return nil, fmt.Errorf("the identity provider's metadata: %w", err)
		}
		p.endpoint.Store(found)
	}
	scopes := p.settings.Scopes
	if len(scopes) == 0 {
		scopes = []string{"profile", "email"}
	}
	return &oauth2.Config{
		ClientID: p.settings.ClientID, ClientSecret: p.settings.ClientSecret, Endpoint: *p.endpoint.Load(),
		RedirectURL: origin + callbackPath, Scopes: append([]string{"openid"}, scopes...),
	}, nil
}

func (c *console) sendToProvider(v *visit) error {
	client, err := c.provider.client(v.Context(), c.origin)
	if err != nil {
		return err
	}
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	kept := url.Values{"nonce": {nonce}, "verifier": {verifier}}
	if page := v.URL.RequestURI(); len(page) < 512 {
		kept.Set("page", page)
	}
	http.SetCookie(v.w, c.cookie(state, kept.Encode(), signInTTL))
	return v.redirect(client.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("nonce", nonce)))
}

func (c *console) signInByProvider(v *visit) error {
	answer := v.URL.Query()
	kept, _ := url.ParseQuery(c.cookieValue(v.Request, answer.Get("state")))
	if c.provider == nil || kept.Get("nonce") == "" {
		return refuse(http.StatusBadRequest, "This sign-in was not begun in this browser at %s, or it took too long. Open the console again.", c.origin)
	}
	http.SetCookie(v.w, c.cookie(answer.Get("state"), "", -time.Second))
	if answer.Has("error") {
		return refuse(http.StatusForbidden, "The identity provider did not sign you in: %.100s %.300s", answer.Get("error"), answer.Get("error_description"))
	}
	idToken, err := c.exchange(v.Context(), answer.Get("code"), kept.Get("verifier"))
	if err != nil {
		return err
	}

	var who auth.Identity
	var roles []auth.Role
	for _, role := range []auth.Role{auth.Approver, auth.Auditor} {
		switch holder, err := c.provider.idTokens.Check(v.Context(), idToken, role); {
		case errors.Is(err, auth.ErrWrongRole):
		case errors.Is(err, auth.ErrUnauthenticated):
			return refuse(http.StatusUnauthorized, "The identity provider's token is refused: %v.", err)
		case err != nil:
			return err
		case holder.Claims["nonce"] != kept.Get("nonce"):
			return refuse(http.StatusUnauthorized, "The identity provider's token is for another sign-in.")
		default:
			who, roles = holder, append(roles, role)
		}
	}
	if identity := c.gate.Config().Identity; len(roles) == 0 {
		return refuse(http.StatusForbidden, "The console needs the role %[1]s%[2]s or %[1]s%[3]s, and the claim %[4]s of your ID token has neither.",
			identity.RolePrefix, auth.Approver, auth.Auditor, identity.RolesClaim)
	}
	return c.begin(v, who, roles, c.origin+"/"+strings.TrimPrefix(kept.Get("page"), "/"))
}

// exchange trades the provider's code for an ID token, which is not yet checked.
func (c *console) exchange(ctx context.Context, code, verifier string) (string, error) {
	client, err := c.provider.client(ctx, c.origin)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, providerTimeout)
	defer cancel()
	token, err := client.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if err != nil {
		return "", fmt.Errorf("the identity provider gave no token: %w", err)
	}
	idToken, _ := token.Extra("id_token").(string)
	return idToken, nil
}
