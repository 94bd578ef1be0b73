package envoy

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

func TestARESTResponseIsReadOrWithheld(t *testing.T) {
	const card, json = `{"card":"4111"}`, "application/json"
	for _, c := range []struct {
		status             int
		kind, coding, body string
		whole              bool
		want               string
	}{
		{200, json, "", card, true, "whole: " + card},
		{200, json, "X-Gzip", harness.Gzip(card), true, "whole: " + card},
		{200, json, "", "\ufeff" + card, true, "whole: " + card},
		{200, json, "", "\xff\xfe[\x001\x00]\x00", true, "whole: [1]"},
		{200, json, "", `["\ud83d"]`, true, "whole: [\"\ufffd\"]"},
		{204, json, "br", "", true, "whole: "},
		{502, json, "", "Bad gateway", true, "whole: Bad gateway"},
		{200, "text/plain; charset=latin1", "", "caf\xe9", true, "partial: caf "},
		{200, json, "", card[:9], false, "partial: " + card[:9]},
		{200, json, "gzip", harness.Gzip(card)[:len(harness.Gzip(card))-4], false, "partial: " + card},
		{200, "text/event-stream", "gzip", "", false, "partial: "},
		{200, "image/png", "", "\x89PNG\x00", true, "partial: %!s(<nil>)"},

		{200, json, "br", card, true, `withheld: unsupported Content-Encoding "br"`},
		{500, json, "zstd", card, true, "withheld: unsupported"},
		{200, json, "gzip, gzip", harness.Gzip(harness.Gzip(card)), true, "withheld: unsupported"},
		{200, "text/event-stream", "deflate", "", false, "withheld: unsupported"},
		{200, json, "gzip", card, true, "withheld: bad gzip"},
		{200, json, "gzip", harness.Gzip(card)[:20], true, "withheld: bad gzip"},
		{200, json, "", `{"card":"4111","mean":NaN}`, true, "withheld: line 1: not valid JSON"},
		{200, "application/hal+json", "", `{"card":1,"card":2}`, true, "withheld: line 1: duplicate"},
		{200, "text/plain; charset=utf-16le", "", "a\x00", true, "withheld: its charset"},
	} {
		r := result{status: c.status, held: []byte(c.body), header: http.Header{"Content-Type": {c.kind}, "Content-Encoding": {c.coding}}}
		value, partial, err := r.read(c.whole)
		got := fmt.Sprintf("%s: %s", map[bool]string{false: "whole", true: "partial"}[partial], value)
		if err != nil {
			got = "withheld: " + err.Error()
		}
		if got != c.want && (err == nil || !strings.HasPrefix(got, c.want)) {
			t.Errorf("%d %s %s %q: got %q, want %q", c.status, c.kind, c.coding, c.body, got, c.want)
		}
	}
}
