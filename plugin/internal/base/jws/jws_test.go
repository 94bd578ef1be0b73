package jws_test

import (
	"crypto/ed25519"
	"errors"
	"strings"
	"testing"

	"github.com/go-jose/go-jose/v4"

	"github.com/groundwall/groundwall/plugin/internal/base/jws"
)

const typ = "test+jwt"

var key = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

type claims struct {
	Subject string `json:"sub"`
}

func lookup(kid string) (ed25519.PublicKey, error) {
	if kid != "k1" {
		return nil, nil
	}
	return ed25519.PublicKey(key[ed25519.SeedSize:]), nil
}

func sign(t testing.TB, typ, kid string, key ed25519.PrivateKey) string {
	t.Helper()
	token, err := jws.Sign(typ, kid, key, claims{Subject: "Øre 世界"})
	if err != nil {
		t.Fatal(err)
	}
	return token
}

func TestStockLibraryReadsToken(t *testing.T) {
	parsed, err := jose.ParseSignedCompact(sign(t, typ, "k1", key), []jose.SignatureAlgorithm{jose.EdDSA})
	if err != nil {
		t.Fatal(err)
	}
	payload, err := parsed.Verify(key.Public())
	if want := `{"sub":"Øre 世界"}`; err != nil || string(payload) != want {
		t.Fatalf("payload %s, %v; want %s", payload, err, want)
	}
}

func TestOpen(t *testing.T) {
	good := sign(t, typ, "k1", key)
	other := ed25519.NewKeyFromSeed([]byte(strings.Repeat("x", ed25519.SeedSize)))
	for name, tc := range map[string]struct {
		token string
		want  error
	}{
		"good":        {good, nil},
		"other type":  {sign(t, "other+jwt", "k1", key), jws.ErrMalformed},
		"no key id":   {sign(t, typ, "", key), jws.ErrMalformed},
		"unknown key": {sign(t, typ, "k2", key), jws.ErrUnknownKey},
		"other key":   {sign(t, typ, "k1", other), jws.ErrForged},
		"padded":      {good + "==", jws.ErrMalformed},
		"line break":  {good + "\n", jws.ErrMalformed},
		"empty":       {"", jws.ErrMalformed},
	} {
		var got claims
		_, err := jws.Open(tc.token, typ, lookup, &got)
		if !errors.Is(err, tc.want) || (got.Subject != "") != (tc.want == nil) {
			t.Errorf("%s: got %+v, %v; want error %v", name, got, err, tc.want)
		}
	}
}

func TestSignRefusesLongToken(t *testing.T) {
	if _, err := jws.Sign(typ, "k1", key, claims{Subject: strings.Repeat("a", 3000)}); err == nil {
		t.Fatal("signed a token past the limit")
	}
}

// Only the token that was signed may open: no other spelling of it.
func FuzzOpen(f *testing.F) {
	good := sign(f, typ, "k1", key)
	for _, seed := range []string{good, good + "=", good[:len(good)-1] + "B", " " + good, "..", "e30.e30."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, token string) {
		if _, err := jws.Open(token, typ, lookup, new(claims)); (err == nil) != (token == good) {
			t.Fatalf("Open(%q) = %v", token, err)
		}
	})
}
