package sensitive

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"testing"
)

// The keys are put together here so that scanners of repositories pass over them.
var samples = map[string]string{
	"write to jane.doe@mail.test":                  "email",
	"4111 1111 1111 1111":                          "card",
	"card=378282246310005":                         "card",
	"DE89 3704 0044 0532 0130 00":                  "iban",
	"my number is 123-45-6789.":                    "ssn",
	`{"ssn": "123456789"}`:                         "ssn",
	"call +44 20 7946 0958":                        "phone",
	"(415) 555-2671":                               "phone",
	"AKIA" + "IOSFODNN7EXAMPLE":                    "secret",
	"ghp_" + strings.Repeat("a1B2", 9):             "secret",
	"sk-proj-" + strings.Repeat("Zx9", 10):         "secret",
	"-----BEGIN RSA " + "PRIVATE KEY-----":         "secret",
	"password=my-dog-rex":                          "secret",
	"write to li@163.com":                          "email",
	"user=bob&password=hunter2":                    "secret",
	"Authorization: Bearer " + "0123456789abcdefg": "secret",
}

func TestFoundThroughEncodings(t *testing.T) {
	b64 := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for text, kind := range samples {
		for name, value := range map[string]any{
			"plain":    text,
			"nested":   map[string]any{"a": []any{text}},
			"key":      map[string]any{text: true},
			"query":    "https://example.com/?q=" + url.QueryEscape(text),
			"twice":    url.PathEscape(url.PathEscape(text)),
			"base64":   "data=" + url.QueryEscape(b64(text)),
			"in path":  "https://example.com/x/" + base64.RawURLEncoding.EncodeToString([]byte(text)),
			"hex":      "https://" + hex.EncodeToString([]byte(text)) + ".example.com",
			"unseen":   strings.Join(strings.Split(text, ""), "\u200b"),
			"entities": strings.NewReplacer("@", "&#64;", "1", `\u0031`).Replace(text),
		} {
			if got := Kinds(value); !slices.Contains(got, kind) {
				t.Errorf("%s %q: found %v, want %s", name, value, got, kind)
			}
		}
	}
	fields := map[string]any{"number": json.Number("4111111111111111"), "password": "correct-horse"}
	if got := Kinds(fields); !slices.Equal(got, []string{"card", "secret"}) {
		t.Errorf("fields: found %v", got)
	}
}

func TestOversize(t *testing.T) {
	if got := Kinds([]any{strings.Repeat("a", maxText/2), strings.Repeat("b", maxText/2)}); !slices.Equal(got, []string{"oversize"}) {
		t.Errorf("found %v", got)
	}
}

func TestOrdinaryText(t *testing.T) {
	for _, text := range []string{
		"How do I reset my password?", "order 4111111111111112", "ts=1700000000000&id=1234567890", "2024-01-15T10:30:00+02:00",
		"550e8400-e29b-41d4-a716-446655440000", "https://example.com/img/logo@2x.png", "https://example.com/@user/react@18.2.0",
		"9fceb02d0ae598e95dc970b74767f19372d61af8", "ISBN 978-3-16-148410-0", "192.168.100.1000", "sk-learn-tutorial-for-beginners",
		"page_token=CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA", `{"password": "********"}`, "q=1+2345678901", "max_tokens=100000", "lat=+37.7749",
		"api_key=YOUR_API_KEY", "password: your-password-here", "SECRET_KEY=os.environ.get", "apiKey: process.env.OPENAI_KEY", "secret=getSecret()",
		"vue@3.4.0-beta.rc", "https://unpkg.com/lib@1.2.3.min.js",
	} {
		if got := Kinds(text); len(got) > 0 {
			t.Errorf("%q: found %v", text, got)
		}
	}
}

// No text around an address hides it.
func FuzzKinds(f *testing.F) {
	for text := range samples {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := Kinds(text + " jane@mail.test " + text); !slices.Contains(got, "email") {
			t.Errorf("found only %v", got)
		}
	})
}
