package auth

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
)

// algorithms are the asymmetric ones. With HMAC, anyone who has the public key could sign.
var algorithms = []jose.SignatureAlgorithm{
	jose.EdDSA, jose.ES256, jose.ES384, jose.ES512, jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512,
}

// provider checks the JWTs of an identity provider.
type provider struct {
	config.Identity
	keys keySet
}

func (p *provider) Check(ctx context.Context, credential string, role Role) (Identity, error) {
	token, err := jwt.ParseSigned(credential, algorithms)
	if err != nil {
		return Identity{}, fmt.Errorf("%w: it is not a signed JWT", ErrUnauthenticated)
	}
	keys, err := p.keys.with(ctx, token.Headers[0].KeyID)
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
