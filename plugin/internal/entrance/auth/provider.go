package auth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
)

const (
	keysFreshFor = 5 * time.Minute  // then they are fetched again
	keysGoodFor  = time.Hour        // while the provider cannot be reached
	fetchAtMost  = 10 * time.Second // apart, however many unknown keys are tried
	fetchTimeout = 5 * time.Second
	maxKeysBytes = 1 << 20
)

// algorithms are the asymmetric ones. With HMAC, anyone who has the public key could sign.
var algorithms = []jose.SignatureAlgorithm{
	jose.EdDSA, jose.ES256, jose.ES384, jose.ES512, jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512,
}

// provider checks the JWTs of an identity provider.
type provider struct {
	config.Identity

	mu             sync.Mutex
	keys           jose.JSONWebKeySet
	fetched, tried time.Time
	failure        error
}

func (p *provider) Check(ctx context.Context, credential string, role Role) (Identity, error) {
	token, err := jwt.ParseSigned(credential, algorithms)
	if err != nil {
		return Identity{}, fmt.Errorf("%w: it is not a signed JWT", ErrUnauthenticated)
	}
	keys, err := p.keysFor(ctx, token.Headers[0].KeyID)
	if err != nil {
		return Identity{}, fmt.Errorf("the identity provider's keys: %w", err)
	}
	var standard jwt.Claims
	var claims map[string]any
	if !slices.ContainsFunc(keys, func(key jose.JSONWebKey) bool { return token.Claims(key, &standard, &claims) == nil }) {
		return Identity{}, fmt.Errorf("%w: the identity provider did not sign it", ErrUnauthenticated)
	}
	if standard.Expiry == nil || standard.Subject == "" {
		return Identity{}, fmt.Errorf("%w: it needs the claims exp and sub", ErrUnauthenticated)
	}
	if err := standard.Validate(jwt.Expected{Issuer: p.Issuer, AnyAudience: jwt.Audience{p.Audience}}); err != nil {
		return Identity{}, fmt.Errorf("%w: %w", ErrUnauthenticated, err)
	}
	if want := p.RolePrefix + string(role); !slices.Contains(rolesIn(claims, p.RolesClaim), want) {
		return Identity{}, fmt.Errorf("%w: its claim %s lacks %s", ErrWrongRole, p.RolesClaim, want)
	}
	name, _ := claims[cmp.Or(p.NameClaim, "sub")].(string)
	if name == "" && role == Approver { // a service's token names no person, and need not
		return Identity{}, fmt.Errorf("%w: it lacks the claim %s, which identity.name_claim names", ErrUnauthenticated, p.NameClaim)
	}
	return Identity{Name: cmp.Or(name, standard.Subject), Claims: claims}, nil
}

// rolesIn reads a claim that is a list, or a string with spaces as "scope" is.
func rolesIn(claims map[string]any, name string) (roles []string) {
	v, whole := claims[name] // a name may be a URL, dots and all
	if outer, inner, nested := strings.Cut(name, "."); !whole && nested {
		object, _ := claims[outer].(map[string]any)
		return rolesIn(object, inner)
	}
	if text, ok := v.(string); ok {
		return strings.Fields(text)
	}
	list, _ := v.([]any)
	for _, item := range list {
		if role, ok := item.(string); ok {
			roles = append(roles, role)
		}
	}
	return roles
}

// keysFor returns the keys with an id, or all of them for a token that names none.
func (p *provider) keysFor(ctx context.Context, kid string) ([]jose.JSONWebKey, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	wanted := time.Since(p.fetched) > keysFreshFor || kid != "" && len(p.keys.Key(kid)) == 0
	if wanted && time.Since(p.tried) > fetchAtMost {
		p.tried = time.Now()
		var keys jose.JSONWebKeySet
		if p.failure = p.fetch(ctx, &keys); p.failure == nil {
			p.keys, p.fetched = keys, p.tried
		}
	}
	switch {
	case time.Since(p.fetched) > keysGoodFor:
		return nil, p.failure
	case kid == "":
		return p.keys.Keys, nil
	default:
		return p.keys.Key(kid), nil
	}
}

func (p *provider) fetch(ctx context.Context, keys *jose.JSONWebKeySet) error {
	text, err := p.read(ctx)
	if err != nil {
		return err
	}
	var set struct{ Keys []json.RawMessage }
	if err := json.Unmarshal(text, &set); err != nil {
		return fmt.Errorf("not a JWKS: %w", err)
	}
	for _, text := range set.Keys { // one key of an unknown type does not spoil the rest
		var key jose.JSONWebKey
		if key.UnmarshalJSON(text) == nil && key.IsPublic() && key.Use != "enc" {
			keys.Keys = append(keys.Keys, key)
		}
	}
	if len(keys.Keys) == 0 {
		return errors.New("the JWKS has no public signing key")
	}
	return nil
}

func (p *provider) read(ctx context.Context) ([]byte, error) {
	if !strings.Contains(p.JWKS, "://") {
		return os.ReadFile(p.JWKS)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fetchTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, p.JWKS, nil)
	if err != nil {
		return nil, err
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", req.URL.Redacted(), res.Status)
	}
	return canon.ReadAll(res.Body, maxKeysBytes)
}
