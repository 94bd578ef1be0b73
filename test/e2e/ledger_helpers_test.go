package e2e

import (
	"cmp"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"golang.org/x/mod/sumdb/tlog"
	_ "modernc.org/sqlite"

	"github.com/groundwall/groundwall/internal/harness"
)

const (
	ledgerPay    = `{"tool":"shop/pay","arguments":{}}`
	ledgerRefund = `{"tool":"shop/refund","arguments":{}}`
)

// ledgerBundle has a tool without limit, and one that may run so many times in all.
func ledgerBundle(t *testing.T, refunds int) string {
	t.Helper()
	t.Setenv("GROUNDWALL_CERTIFICATE_TTL", "1h") // so that expiry hides nothing
	bundle := t.TempDir()
	tools := `{"tools":[{"name":"pay","inputSchema":{"type":"object"}},{"name":"refund","inputSchema":{"type":"object"}}]}`
	harness.Must(t, "pin", "--bundle", bundle, "--server", "shop", harness.Write(t, filepath.Join(t.TempDir(), "tools.json"), tools))
	harness.Write(t, filepath.Join(bundle, "groundwall/tools/shop/data.yaml"),
		fmt.Sprintf("grounding: \"off\"\ntools:\n  refund:\n    budgets: [{per: all, limit: %d}]\n", refunds))
	return bundle
}

func ledgerSize(short, long int) int {
	if harness.Long() {
		return long
	}
	return short
}

// A ledgerGrant is a certificate that a gate gave out, and what became of it.
type ledgerGrant struct {
	task                      harness.Task
	call, certificate, action string
	runs                      atomic.Int64
}

// ledgerLoad is agents that verify a call at one gate and redeem it at any,
// and that keep trying their old certificates.
type ledgerLoad struct {
	t     *testing.T
	tasks []harness.Task

	mu     sync.Mutex
	urls   []string
	grants []*ledgerGrant

	runs, unavailable, overBudget atomic.Int64
	stopping                      atomic.Bool
	agents                        sync.WaitGroup
}

func ledgerStartLoad(t *testing.T, gates ...*harness.Gate) *ledgerLoad {
	t.Helper()
	l := &ledgerLoad{t: t}
	l.use(gates...)
	for i := range 8 {
		task, random := gates[0].Open(t, "pay and refund"), rand.New(rand.NewPCG(1, uint64(i)))
		l.tasks = append(l.tasks, task)
		l.agents.Go(func() {
			for !l.stopping.Load() {
				l.step(task, random)
			}
		})
	}
	t.Cleanup(l.stop)
	return l
}

func (l *ledgerLoad) use(gates ...*harness.Gate) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.urls = nil
	for _, g := range gates {
		l.urls = append(l.urls, g.URL)
	}
}

func (l *ledgerLoad) stop() {
	l.stopping.Store(true)
	l.agents.Wait()
}

func (l *ledgerLoad) step(task harness.Task, random *rand.Rand) {
	call := []string{ledgerPay, ledgerPay, ledgerRefund}[random.IntN(3)]
	v := l.post(random, "verify", task, `{"call":`+call+`}`)
	if v.Decision != "allow" {
		return
	}
	l.mu.Lock()
	l.grants = append(l.grants, &ledgerGrant{task: task, call: call, certificate: v.Certificate, action: v.Action})
	n := len(l.grants)
	attempts := []*ledgerGrant{l.grants[n-1], l.grants[n-1-random.IntN(min(n, 16))]}
	l.mu.Unlock()
	for _, g := range attempts {
		if l.post(random, "redeem", g.task, `{"call":`+g.call+`,"certificate":"`+g.certificate+`"}`).Decision == "allow" {
			g.runs.Add(1)
			l.runs.Add(1)
		}
	}
}

func (l *ledgerLoad) post(random *rand.Rand, route string, task harness.Task, body string) (v harness.Verdict) {
	l.mu.Lock()
	url := l.urls[random.IntN(len(l.urls))]
	l.mu.Unlock()
	_, reply, err := harness.Send(l.t, http.MethodPost, url+"/v1/groundwall/"+route, task.Header(), body)
	if err == nil {
		_ = json.Unmarshal([]byte(reply), &v) // what is not a verdict allows nothing
	}
	switch v.Codes() {
	case "BUDGET":
		l.overBudget.Add(1)
	case "UNAVAILABLE":
		l.unavailable.Add(1)
	}
	if err != nil || v.Codes() == "UNAVAILABLE" {
		time.Sleep(10 * time.Millisecond)
	}
	return v
}

// await waits until a counter has grown by n.
func (l *ledgerLoad) await(g *harness.Gate, what string, counter *atomic.Int64, n int64) {
	l.t.Helper()
	target := counter.Load() + n
	g.Await(l.t, what, func() bool { return counter.Load() >= target })
}

// ledgerContents is a ledger as plain SQL reads it.
type ledgerContents struct {
	hashes  map[int64]string
	actions map[string]int
	refunds int
}

// ledgerRead reads the ledger at a PostgreSQL URL, or else in a state folder.
func ledgerRead(t *testing.T, state, url string) ledgerContents {
	t.Helper()
	db, err := sql.Open(map[bool]string{true: "sqlite", false: "pgx"}[url == ""], cmp.Or(url, filepath.Join(state, "ledger.db")))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	rows, err := db.QueryContext(t.Context(), `SELECT seq, leaf FROM entries`)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	c := ledgerContents{hashes: map[int64]string{}, actions: map[string]int{}}
	for rows.Next() {
		var seq int64
		var leaf []byte
		if err := rows.Scan(&seq, &leaf); err != nil {
			t.Fatal(err)
		}
		hash := tlog.RecordHash(leaf)
		c.hashes[seq] = fmt.Sprintf("sha256:%x", hash[:])
		e := harness.Decode[struct {
			Kind string
			Body struct{ Action, Tool string }
		}](t, string(leaf))
		if e.Kind == "action" {
			if c.actions[e.Body.Action]++; e.Body.Tool == "shop/refund" {
				c.refunds++
			}
		}
	}
	if err := rows.Err(); err != nil {
		t.Fatal(err)
	}
	return c
}

// lost returns what the ledger lacks, or has twice, of what was acknowledged.
func (c ledgerContents) lost(t *testing.T, grants []*ledgerGrant) (faults []string) {
	t.Helper()
	for _, g := range grants {
		payload, _ := base64.RawURLEncoding.DecodeString(strings.Split(g.certificate, ".")[1])
		authority := harness.Decode[struct {
			Authority struct {
				Seq  int64
				Hash string
			}
		}](t, string(payload)).Authority
		if authority.Hash == "" || c.hashes[authority.Seq] != authority.Hash {
			faults = append(faults, fmt.Sprintf("authority %d is lost", authority.Seq))
		}
		if runs, recorded := int(g.runs.Load()), c.actions[g.action]; runs > recorded || recorded > 1 {
			faults = append(faults, fmt.Sprintf("action %s ran %d times, and has %d entries", g.action, runs, recorded))
		}
	}
	return faults
}

// ledgerSettle demands that nothing acknowledged is lost, that the audit
// passes, and that gate g refuses the certificates that were spent.
func ledgerSettle(t *testing.T, g *harness.Gate, url string, grants []*ledgerGrant) ledgerContents {
	t.Helper()
	contents := ledgerRead(t, g.State, url)
	if faults := contents.lost(t, grants); len(faults) > 0 {
		t.Fatalf("%d faults, such as: %s", len(faults), faults[0])
	}
	harness.Must(t, "audit", "verify", "--state", g.State, "--ledger", url)
	for _, grant := range slices.Backward(grants) {
		if contents.actions[grant.action] == 0 {
			continue
		}
		if v := g.Redeem(t, grant.task, grant.call, grant.certificate); v.Decision != "deny" || !strings.Contains(v.Reasons[0].Message, "already spent") {
			t.Fatalf("a spent certificate gets %+v", v)
		}
	}
	return contents
}
