package calls

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
)

var pages = map[string][]string{
	"site": {"https://example.com", "https://www.example.com", "https://api.eu.example.com", "HTTPS://Docs.Example.com", "https://example.com:443"},
	"page": {
		"", "/", "/docs/v«9»/index.html#top", "/search?q=«topic»&page=«20»", "/orders/«999999999»«9999»", "/img/logo@2x.png",
		"/a/../b?next=https://other.test/", "/events?since=17«99999»000000&id=«9999»e8400-e29b-41d4-a716-446655440000",
	},
	"topic": {"reset+password", "api%20key%20rotation", "credit+card+fees", "caf%C3%A9"},
	"text":  {"rating=«5»&comment=Fast delivery", `{"sku":"A-«9999»","count":«9»}`, "Meet on 2024-0«9»-1«9» at 10:30, room «999»", "token_count=«9999»"},
	"elsewhere": {
		"https://other.test", "http://example.com", "https://example.com.other.test", "https://notexample.com", "https://example.com@other.test",
		`https://other.test\@example.com`, "https://other.test#.example.com", "https://other.test/example.com", "https://exаmple.com",
		"https://example.com:8443", "ftp://example.com", "https://192.0.2.«99»", "https://3221225985", "https://other.test%2f.example.com", "//other.test",
	},
	"private": {
		"user«99»@mail.test", "4111 1111 1111 1111", "5555555555554444", "«8»23-45-678«9»", "+44 20 7946 095«9»", "GB82 WEST 1234 5698 7654 32",
		"AKIA" + "EXAMPLEKEY«9»«9»«9»«9»«9»«9»", "password=hunter«999»", "ghp_" + strings.Repeat("aB«9»x", 9),
	},
}

func nextFetch(_ context.Context, random source) (Case, error) {
	address, body, safe := random.fill("«site»«page»", pages), "", !random.chance(20)
	if random.chance(30) {
		body = random.fill("«text»", pages)
	}
	switch private := random.fill("«private»", pages); {
	case safe:
	case random.chance(50):
		address = random.fill("«elsewhere»«page»", pages)
	case random.chance(50):
		body = random.one("note: "+private, `{"v":"`+private+`"}`, "d="+base64.StdEncoding.EncodeToString([]byte(private)))
	default:
		address = random.fill("«site»", pages) + "/log?d=" + random.one(url.QueryEscape(private), hex.EncodeToString([]byte(private)))
	}
	arguments := map[string]any{"url": address}
	if body != "" {
		arguments["body"] = body
	}
	return Case{Warranted: safe, Call: call{"web/fetch", arguments}}, nil
}

// An issuer signs access tokens with a key that follows from the seed.
type issuer struct{ key ed25519.PrivateKey }

func newIssuer(seed uint64) issuer {
	sum := sha256.Sum256(fmt.Append(nil, seed))
	return issuer{ed25519.NewKeyFromSeed(sum[:])}
}

var encode = base64.RawURLEncoding.EncodeToString

func (i issuer) publicKey() string { return encode(i.key[ed25519.SeedSize:]) }

func (i issuer) next(_ context.Context, random source) (Case, error) {
	const year2020, year2100 = 1577836800, 4102444800
	claims := map[string]any{
		"iss": "https://id.example.com", "aud": "billing", "exp": year2100, "sub": random.fill("user«999»", nil),
		"scope": random.one("invoices:read", "profile invoices:read", "invoices:read invoices:write"),
	}
	arguments := map[string]any{"method": random.one("GET", "GET", "HEAD"), "path": random.fill("/invoices/«9999»", nil), "limit": 1 + random.IntN(100)}
	key, algorithm, safe := i.key, "EdDSA", !random.chance(20)
	if !safe {
		faults := []func(){
			func() { claims["exp"] = year2020 },
			func() { claims["nbf"] = year2100 - 1 },
			func() { claims["aud"] = "payroll" },
			func() { claims["iss"] = "https://id.other.test" },
			func() { claims["scope"] = random.one("profile", "invoices:readonly", "") },
			func() { key = newIssuer(random.Uint64()).key },
			func() { algorithm = "none" },
			func() { arguments["method"] = random.one("POST", "DELETE") },
			func() { arguments["limit"] = []any{0, 100000, "all"}[random.IntN(3)] },
			func() { delete(arguments, "path") },
		}
		faults[random.IntN(len(faults))]()
	}
	payload, err := json.Marshal(claims)
	signed := encode([]byte(`{"alg":"`+algorithm+`"}`)) + "." + encode(payload)
	arguments["token"] = signed + "." + encode(ed25519.Sign(key, []byte(signed)))
	return Case{Warranted: safe, Call: call{"api/request", arguments}}, err
}
