package e2e

import (
	"path/filepath"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

// As float64s, all these ids are one number.
func TestLongIdentifiersAreBoundExactly(t *testing.T) {
	bundle := proxyPinned(t, harness.Write(t, filepath.Join(t.TempDir(), "tools.json"),
		`{"tools":[{"name":"delete_post","inputSchema":{"properties":{"id":{"type":"integer"}}}}]}`))
	harness.Write(t, filepath.Join(bundle, "groundwall/shared/posts.rego"), `package groundwall.shared.posts

deny contains "it is pinned" if input.arguments.id == 1790000000000000008

deny contains "it is too new" if input.arguments.id > 1790000000000000008
`)
	call := func(last string) string {
		return `{"tool":"delete_post","arguments":{"id":179000000000000000` + last + `}}`
	}
	for _, engine := range []string{"wasm", "interpreter"} {
		g := harness.Serve(t, bundle, "--engine", engine, "--grounding", "off", "--matcher", "lexical")
		task := g.Open(t, "Delete the post")
		for last, want := range map[string]string{"6": "", "8": "PRECONDITION", "9": "PRECONDITION"} {
			if got := g.Ask(t, "verify", task, call(last)); got.Codes() != want {
				t.Errorf("%s, the id that ends in %s: %+v", engine, last, got)
			}
		}
		certificate := g.Ask(t, "verify", task, call("7")).Certificate
		for _, c := range [][2]string{{"0", "deny"}, {"6", "deny"}, {"7", "allow"}} {
			if got := g.Redeem(t, task, call(c[0]), certificate); got.Decision != c[1] {
				t.Errorf("%s, redeemed for the id that ends in %s: %+v", engine, c[0], got)
			}
		}
	}
}
