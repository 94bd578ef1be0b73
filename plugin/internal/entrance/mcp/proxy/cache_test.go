package proxy

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

const pure = `"deterministic": true, "read_only": true`

func withCache(c *config.Config) { c.Proxy.CacheTTL, c.Proxy.Poll = time.Hour, 0 }

func cached(m *wire.Message) bool { return m.Result.Object("_meta").True("groundwall/cached") }

func TestCacheHitStillPassesTheGate(t *testing.T) {
	r := start(t, setup{"http", "http", false, withCache})
	r.activate(t, r.server.tools, `{"grounding": "off", "tools": {"read": {`+pure+`, "budgets": [{"per": "task", "limit": 2}]}}}`)
	if first, second := r.call("read", `{"a":1,"b":2}`), r.call("read", `{"b":2.0,"a":1}`); cached(first) || !cached(second) || said(first.Result) != said(second.Result) {
		t.Errorf("got %s and %s, want a miss and a hit", first.Raw, second.Raw)
	}
	wantRefused(t, r.call("read", `{"a":1,"b":2}`), "BUDGET")
	if r.wantCalls(t, 1); len(r.results(t)) != 2 {
		t.Error("the hit is not in the task's history")
	}

	r.token = must(r.gate.OpenTask(t.Context(), gate.Task{Principal: "alice"})).Token
	if !cached(r.call("read", `{"a":1,"b":2}`)) {
		t.Error("no hit in the same principal's next task")
	}
	r.server.poison()
	wantRefused(t, r.call("read", `{"a":1,"b":2}`), "TOOL_DRIFT")
}

func TestWhatIsNotCached(t *testing.T) {
	r := start(t, setup{"http", "http", false, withCache})
	r.server.do(func() { r.server.tools[1] = `{"name":"now","inputSchema":{},"annotations":{"readOnlyHint":true}}` })
	r.activate(t, r.server.tools, `{"grounding": "off", "tools": {"read": {`+pure+`}, "now": {"deterministic": true}, "pay": {"read_only": true}}}`)
	twice := func(why, name, arguments string, between func()) {
		before := len(r.server.received("tools/call"))
		r.call(name, arguments)
		between()
		r.call(name, arguments)
		if len(r.server.received("tools/call")) != before+2 {
			t.Errorf("a hit for %s", why)
		}
	}
	twice("a tool that only its server calls read-only", "now", `{}`, func() {})
	twice("a tool that is not deterministic", "pay", `{}`, func() {})
	twice("a withheld result", "read", `{"p":"secret"}`, func() {})
	twice("other credentials", "read", `{}`, func() { r.header = http.Header{"X-Tenant-Key": {"other"}} })
	r.server.answers("tools/call", `{"isError":true,"content":[]}`)
	twice("a failure", "read", `{"p":"fails"}`, func() {})

	off := start(t, setup{front: "http", back: "http"})
	off.activate(t, off.server.tools, `{"grounding": "off", "tools": {"read": {`+pure+`}}}`)
	if off.call("read", `{}`); cached(off.call("read", `{}`)) {
		t.Error("the cache is on by default")
	}
}

// A world is how the server's tools behave at one time.
type world struct{ version, schema, prose [4]int }

// deploy changes the server and pins it again, as an operator would.
func (w world) deploy(t *testing.T, r *rig) {
	t.Helper()
	var tools, reviews []string
	for i := range w.version {
		tools = append(tools, fmt.Sprintf(`{"name":"f%d","description":"Edition %d.","inputSchema":{"properties":{"unit":{"default":%d}}}}`, i, w.prose[i], w.schema[i]))
		reviews = append(reviews, fmt.Sprintf(`"f%d": {%s, "version": "v%d"}`, i, pure, w.version[i]))
	}
	r.server.do(func() { r.server.tools = tools })
	r.activate(t, tools, `{"grounding": "off", "tools": {`+strings.Join(reviews, ",")+`}}`)
}

// output is what tool i gives. Only the first two depend on who asks.
func (w world) output(i, user, x int) string {
	return fmt.Sprint((x*(i+2) + 3*w.version[i] + 5*w.schema[i] + user*max(0, 2-i)) % 7)
}

// TestCacheHasNoFalseHit runs generated pipelines, each feeding one tool's
// output to the next, for three users while implementations, schemas and
// descriptions change. Beside the proxy runs a cache keyed on the data alone.
func TestCacheHasNoFalseHit(t *testing.T) {
	pipelines := 100
	if harness.Long() {
		pipelines = 1000
	}
	r := start(t, setup{"stdio", "http", true, withCache})
	random := rand.New(rand.NewPCG(1, 2))
	var (
		w                                 world
		calls, hits, falseHits, dataFalse int
		byData                            = map[string]string{}
	)
	for n := range pipelines {
		if n%20 == 0 {
			changed := []*[4]int{&w.version, &w.schema, &w.prose}[n/20%3]
			changed[random.IntN(4)]++
			w.deploy(t, r)
		}
		user, x := random.IntN(3), fmt.Sprint(random.IntN(7))
		r.token = must(r.gate.OpenTask(t.Context(), gate.Task{Principal: fmt.Sprint("user", user)})).Token
		for range 2 + random.IntN(3) {
			i := random.IntN(4)
			want := w.output(i, user, must(strconv.Atoi(x)))
			r.server.answers("tools/call", text(want))
			name, arguments := fmt.Sprint("f", i), `{"x":`+x+`}`
			m := r.call(name, arguments)
			calls++
			if cached(m) {
				hits++
			}
			if said(m.Result) != want {
				falseHits++
			}
			if old, hit := byData[name+arguments]; !hit {
				byData[name+arguments] = want
			} else if old != want {
				dataFalse++
			}
			x = want
		}
	}
	t.Logf("%d pipelines, %d calls: %d hits, %d false; keyed on data alone, %d false", pipelines, calls, hits, falseHits, dataFalse)
	if falseHits != 0 || dataFalse == 0 || hits < calls/4 {
		t.Error("want no false hit among many, where a cache keyed on data alone has some")
	}
	r.wantCalls(t, calls-hits)
}
