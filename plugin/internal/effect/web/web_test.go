package web

import (
	"net/url"
	"strings"
	"testing"
)

var lists = []struct {
	entry, url     string
	allows, blocks bool
}{
	{"example.com", "https://example.com", true, true},
	{"example.com", "HTTPS://Example.COM.:443/a b?q=@evil.test#x", true, true},
	{"example.com", "https://example.com/@user/%zz", true, true},
	{"example.com", "http://example.com", false, true},
	{"example.com", "https://example.com:8443", false, true},
	{"example.com:*", "https://example.com:8443", true, true},
	{"example.com", "https://example.com.evil.test", false, false},
	{"example.com", "https://evil.test?example.com", false, false},
	{"example.com", "https://evil.test#.example.com", false, false},
	{"example.com", "https://exаmple.com", false, false},
	{"*.example.com", "https://a.b.example.com", true, true},
	{"*.example.com", "https://bücher.example.com", true, true},
	{"*.example.com", "https://example.com", false, false},
	{"*.example.com", "https://notexample.com", false, false},
	{"example.com/api", "https://example.com/api/./v1", true, true},
	{"example.com/api", "https://example.com/apis", false, false},
	{"example.com/api", "https://example.com/API", false, true},
	{"example.com/api", "https://example.com/api/%2e%2e/admin", false, true},
	{"example.com/api", "https://example.com/api/..;/admin", false, true},
	{"example.com/api", "https://example.com/api%2fx", false, true},
	{"https://*", "https://example.org", true, true},
	{"https://*", "https://localhost", false, true},
	{"https://*", "https://10.1.2.3", false, true},
	{"https://*", "https://[::ffff:127.0.0.1]", false, true},
	{"https://*", "https://db.internal", false, true},
	{"http://127.0.0.1:8080", "http://[::ffff:7f00:1]:8080/", true, true},
}

func TestLists(t *testing.T) {
	for _, c := range lists {
		entry, err := ParseEntry(c.entry)
		if err != nil {
			t.Fatal(err)
		}
		if u, err := Parse(c.url); err != nil || entry.Allows(u) != c.allows || entry.Blocks(u) != c.blocks {
			t.Errorf("%+v: allows %v, blocks %v, %v", c, entry.Allows(u), entry.Blocks(u), err)
		}
	}
	for _, text := range []string{"", "ex*ple.com", "*example.com", "ftp://example.com", "example.com/a/*"} {
		if _, err := ParseEntry(text); err == nil {
			t.Errorf("the entry %q is accepted", text)
		}
	}
}

var refused = []string{
	"", "example.com", "//example.com", "https:example.com", "https:///example.com", " https://example.com", "file:///etc/passwd",
	"javascript:alert(1)//https://example.com", "https://example.com@evil.test", `https://evil.test\.example.com`,
	"https://evil.test%2f.example.com", "https://evil.test\t.example.com", "https://evil.test／.example.com", "https://evil.test;.example.com",
	"https://example。com", "https://.example.com", "https://example.com:x", "https://example.com:443:1", "https://example.com/\r\nHost: x",
	"https://2130706433", "https://0x7f.1", "https://0177.0.0.1", "https://[example.com]", "https://straße.example.com",
}

func TestRefused(t *testing.T) {
	for _, text := range refused {
		if u, err := Parse(text); err == nil {
			t.Errorf("%q is read as %+v", text, u)
		}
	}
}

// Where Go's own parser accepts a URL too, it reaches the same host.
func FuzzParse(f *testing.F) {
	for _, c := range lists {
		f.Add(c.url)
	}
	for _, text := range refused {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ours, err := Parse(text)
		theirs, other := url.Parse(text)
		if err != nil || other != nil || strings.Contains(ours.Host, "xn--") || strings.Contains(theirs.Host, "[") {
			return
		}
		if want := strings.TrimSuffix(strings.ToLower(theirs.Hostname()), "."); ours.Host != want {
			t.Errorf("%q: host %q, want %q", text, ours.Host, want)
		}
	})
}
