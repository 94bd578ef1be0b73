package upstream

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

func TestLimits(t *testing.T) {
	list := func(pages int, tools string) error {
		_, err := ListTools(t.Context(), paging(t, func(cursor json.RawMessage) string {
			if n, _ := strconv.Atoi(strings.Trim(string(cursor), `"`)); n+1 < pages {
				return fmt.Sprintf(`{"tools":[%s],"nextCursor":"%d"}`, tools, n+1)
			}
			return `{"tools":[` + tools + `]}`
		}))
		return err
	}
	harness.Limits(t, []harness.Limit{
		{What: "tools", Most: 20_000, Past: "20000 tools", Try: func(n int) error { return list(1, strings.Repeat("{},", n-1)+"{}") }},
		{What: "pages", Most: 2000, Past: "2000 pages", Try: func(n int) error { return list(n, "") }},
		{What: "MiB of a list", Most: 64, Past: "64 MiB", Long: true, Try: func(n int) error {
			return list(n, `{"name":"`+strings.Repeat("a", 1<<20-100)+`"}`)
		}},
		{What: "a document", Most: 64 << 20, Past: "limit of 64 MiB", Long: true, Try: func(n int) error {
			const tools = `[{"name":"a","inputSchema":{}}]`
			_, err := Download(t.Context(), serve(t, func(w http.ResponseWriter, _ *http.Request) {
				_, _ = io.WriteString(w, tools+strings.Repeat(" ", n-len(tools)))
			}))
			return err
		}},
	})
}
