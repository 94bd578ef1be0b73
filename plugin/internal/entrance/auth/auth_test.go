package auth

import (
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
)

func TestEachTokenHasOneRole(t *testing.T) {
	c := config.Config{State: t.TempDir()}
	if _, err := New(c); err != nil {
		t.Fatal(err)
	}
	token, _ := ReadToken(TokenPath(c.State, Caller))
	checker, _ := New(c) // a second process keeps the files
	for role, want := range map[Role]error{Caller: nil, Executor: ErrWrongRole, Approver: ErrWrongRole, Auditor: ErrWrongRole} {
		if _, err := checker.Check(t.Context(), token, role); !errors.Is(err, want) {
			t.Errorf("as %s: %v, want %v", role, err, want)
		}
	}
	if _, err := checker.Check(t.Context(), "", Caller); !errors.Is(err, ErrUnauthenticated) {
		t.Errorf("no credential: %v", err)
	}
	if info, _ := os.Stat(TokenPath(c.State, Caller)); info.Mode().Perm() != 0o600 {
		t.Errorf("the token's mode is %v", info.Mode())
	}
	_ = os.WriteFile(TokenPath(c.State, Caller), nil, 0o600)
	if _, err := New(c); err == nil {
		t.Error("an empty token file was accepted")
	}
}

func TestProvider(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	_, stranger, _ := ed25519.GenerateKey(nil)
	var fetches atomic.Int32
	jwks := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fetches.Add(1)
		_ = json.NewEncoder(w).Encode(map[string]any{"keys": []any{map[string]string{"kty": "future"}, jose.JSONWebKey{Key: public, KeyID: "k"}}})
	}))
	defer jwks.Close()
	c := config.Default()
	c.Identity.Issuer, c.Identity.Audience, c.Identity.JWKS, c.Identity.RolesClaim = "idp", "gate", jwks.URL, "realm.roles"
	checker, _ := New(c)

	sign := func(key jose.SigningKey, kid string, changes map[string]any) string {
		claims := map[string]any{
			"iss": "idp", "aud": "gate", "sub": "bob", "exp": time.Now().Add(time.Hour).Unix(),
			"realm": map[string]any{"roles": []string{"groundwall:approver"}},
		}
		maps.Copy(claims, changes)
		signer, _ := jose.NewSigner(key, new(jose.SignerOptions).WithHeader("kid", kid))
		token, _ := jwt.Signed(signer).Claims(claims).Serialize()
		return token
	}
	ours := jose.SigningKey{Algorithm: jose.EdDSA, Key: private}
	if who, err := checker.Check(t.Context(), sign(ours, "k", nil), Approver); err != nil || who.Name != "bob" || who.Claims["iss"] != "idp" {
		t.Fatalf("a good token: %+v, %v", who, err)
	}
	if _, err := checker.Check(t.Context(), sign(ours, "k", nil), Caller); !errors.Is(err, ErrWrongRole) {
		t.Errorf("another role: %v", err)
	}
	for name, token := range map[string]string{
		"expired":        sign(ours, "k", map[string]any{"exp": time.Now().Add(-time.Hour).Unix()}),
		"no expiry":      sign(ours, "k", map[string]any{"exp": nil}),
		"other audience": sign(ours, "k", map[string]any{"aud": "shop"}),
		"other issuer":   sign(ours, "k", map[string]any{"iss": "other"}),
		"unknown key":    sign(ours, "k2", nil),
		"forged":         sign(jose.SigningKey{Algorithm: jose.EdDSA, Key: stranger}, "k", nil),
		"HMAC":           sign(jose.SigningKey{Algorithm: jose.HS256, Key: []byte(public)}, "k", nil),
	} {
		if _, err := checker.Check(t.Context(), token, Approver); !errors.Is(err, ErrUnauthenticated) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if n := fetches.Load(); n != 1 {
		t.Errorf("the keys were fetched %d times", n)
	}

	c.Identity.NameClaim = "upn"
	checker, _ = New(c)
	if who, err := checker.Check(t.Context(), sign(ours, "k", map[string]any{"upn": "bob@example.com"}), Approver); who.Name != "bob@example.com" {
		t.Errorf("by another claim: %+v, %v", who, err)
	}
	if _, err := checker.Check(t.Context(), sign(ours, "k", nil), Approver); !errors.Is(err, ErrUnauthenticated) {
		t.Errorf("without that claim: %v", err)
	}
}
