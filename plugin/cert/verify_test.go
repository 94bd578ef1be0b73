package cert_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/groundwall/groundwall/plugin/cert"
	"github.com/groundwall/groundwall/plugin/internal/base/jws"
)

func currentKey() ed25519.PrivateKey {
	seed := sha256.Sum256([]byte("groundwall vectors current"))
	return ed25519.NewKeyFromSeed(seed[:])
}

func lookup(string) (ed25519.PublicKey, error) {
	return ed25519.PublicKey(currentKey()[ed25519.SeedSize:]), nil
}

func TestLargestCertificateFits(t *testing.T) {
	v := vectors()[0]
	c := must(cert.Open(v.Certificate, lookup, time.Unix(v.At, 0)))
	c.Origin, c.Capability.Name = strings.Repeat("o", 255), strings.Repeat("n", 512)
	c.Action, c.Task.ID, c.Evidence.Approval = strings.Repeat("a", 64), strings.Repeat("t", 64), strings.Repeat("h", 64)
	c.Task.Turns, c.Authority.Seq, c.Evidence.Trace = 1e6, math.MaxInt64, nil
	for range cert.MaxSpans {
		c.Evidence.Trace = append(c.Evidence.Trace, cert.Span{Turn: 1e6 - 1, Start: 1e7, End: 1e7, Mode: "supporting"})
	}
	if _, err := jws.Sign(cert.Type, strings.Repeat("k", 64), currentKey(), c); err != nil {
		t.Fatal(err)
	}
}

func TestCouldNotTellIsNoRejection(t *testing.T) {
	v := vectors()[0]
	at, keys := time.Unix(v.At, 0), must(cert.ParseKeys(file("keys.json")))
	verify := func(verifier cert.Verifier, call string, salt *cert.Salt) error {
		known := cert.Facts{At: at, ArgumentsSalt: salt}
		if call != "" {
			known.Call = []byte(call)
		}
		_, err := verifier.Verify(v.Certificate, known)
		return err
	}
	_, failedLookup := cert.Open(v.Certificate, func(string) (ed25519.PublicKey, error) { return nil, errors.New("down") }, at)
	for name, err := range map[string]error{
		"failed lookup":         failedLookup,
		"no keys":               verify(cert.Verifier{}, "", nil),
		"no attesters":          verify(cert.Verifier{Keys: keys, Attestations: []string{"x"}}, "", nil),
		"call without a salt":   verify(cert.Verifier{Keys: keys}, `{"tool":"send_money"}`, nil),
		"call with a duplicate": verify(cert.Verifier{Keys: keys}, `{"tool":"send_money","arguments":{"a":1,"a":2}}`, new(cert.Salt)),
	} {
		if err == nil || errors.As(err, new(*cert.Rejection)) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestRegistryFileIsChecked(t *testing.T) {
	good := exported("main")
	again := must(cert.ParseRegistry(must(json.Marshal(must(cert.ParseRegistry(good))))))
	if !bytes.Contains(good, []byte(again.Version())) {
		t.Errorf("a round trip changed the version to %s", again.Version())
	}
	for old, changed := range map[string]string{
		`"wire"`:              `"pay"`,
		"to a recipient":      "to anyone",
		`"memo"`:              `"note"`,
		`"unconfirmed": true`: `"unconfirmed": false`,
		`"version": 1`:        `"version": 2`,
	} {
		if _, err := cert.ParseRegistry(bytes.Replace(good, []byte(old), []byte(changed), 1)); err == nil {
			t.Errorf("accepted %s in place of %s", changed, old)
		}
	}
}

func TestLoadRegistry(t *testing.T) {
	bundle := fstest.MapFS{}
	if _, err := cert.LoadRegistry(bundle); err == nil {
		t.Error("an empty folder is a registry")
	}
	bundle["groundwall/pins/s/data.json"] = &fstest.MapFile{Data: []byte(`{"version":1,"tools":{"t":{"definition":{"name":"t"}}}}`)}
	pinned := must(cert.LoadRegistry(bundle))
	bundle["groundwall/tools/s/data.yaml"] = &fstest.MapFile{Data: []byte("\ufefftools:\r\n  t: {risk: high}\r\n")}
	if must(cert.LoadRegistry(bundle)).Version() == pinned.Version() {
		t.Error("the review is no part of the version")
	}
}

func TestParseKeysRefuses(t *testing.T) {
	key := `{"kty":"OKP","crv":"Ed25519","kid":"k","x":"` + strings.Repeat("A", 43) + `"}`
	must(cert.ParseKeys([]byte(`{"keys":[` + key + `]}`)))
	for _, jwks := range []string{``, `{}`, key, `{"keys":[` + key + `,` + key + `]}`, `{"keys":[` + strings.Replace(key, "AAAA", "", 1) + `]}`} {
		if _, err := cert.ParseKeys([]byte(jwks)); err == nil {
			t.Errorf("accepted %q", jwks)
		}
	}
}

// Whatever a trusted key signed, the verifier answers, and what it accepts
// survives being signed again.
func FuzzClaims(f *testing.F) {
	all := vectors()
	for _, v := range all {
		if parts := strings.Split(v.Certificate, "."); len(parts) == 3 {
			f.Add(must(base64.RawURLEncoding.DecodeString(parts[1])))
		}
	}
	verifier := cert.Verifier{Keys: must(cert.ParseKeys(file("keys.json"))), Registry: must(cert.ParseRegistry(exported("main")))}
	known := cert.Facts{At: time.Unix(all[2].At, 0), Task: all[2].Task, Call: all[2].Call}
	f.Fuzz(func(t *testing.T, claims []byte) {
		head, _, _ := strings.Cut(all[0].Certificate, ".")
		signed := head + "." + base64.RawURLEncoding.EncodeToString(claims)
		r, err := verifier.Verify(signed+"."+base64.RawURLEncoding.EncodeToString(ed25519.Sign(currentKey(), []byte(signed))), known)
		if err == nil {
			_, err = verifier.Verify(must(jws.Sign(cert.Type, "current", currentKey(), r.Certificate)), known)
		} else if errors.As(err, new(*cert.Rejection)) {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
