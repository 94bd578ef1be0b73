package audit

import (
	"bytes"
	"database/sql"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// A forger writes what a faulty gate might, with the gate's own keys. It starts
// from the entries of a real call.
type forger struct {
	*bank
	ledger            *ledger.Ledger
	authority, action ledger.Entry
	// former is the hash of a snapshot that is no longer in force.
	former string
}

func newForger(t *testing.T) *forger {
	b := newBank(t)
	f := &forger{bank: b, former: must(b.Snapshot(t.Context())).Hash, ledger: must(ledger.Open(t.Context(), b.options()))}
	t.Cleanup(func() { _ = f.ledger.Close() })
	must(0, b.Activate(t.Context(), b.changed("groundwall/limits/data.yaml", "review_above: 500\nat_most: 900")))
	v := b.Admit(t.Context(), request(b.open(payBob, "alice"), pay))
	f.action = must(f.ledger.Last(t.Context(), record.ActionStream(v.Action)))
	f.authority = must(f.ledger.Entry(t.Context(), f.action.Seq-1))
	return f
}

// pair returns another authority and action like the real ones, changed.
func (f *forger) pair(change func(*record.Authority, *record.Action)) (authority, action ledger.Draft) {
	granted, done := body[record.Authority](f.authority), body[record.Action](f.action)
	granted.Action, done.Action = "forged", "forged"
	change(&granted, &done)
	return ledger.Draft{Kind: record.KindAuthority, Task: f.authority.Task, Body: granted, Private: f.authority.Private},
		ledger.Draft{Kind: record.KindAction, Task: f.action.Task, Body: done, Private: f.action.Private}
}

func (f *forger) append(entries ...ledger.Draft) []ledger.Receipt {
	return must(f.ledger.Append(f.t.Context(), ledger.Change{Entries: entries}))
}

func unchanged(*record.Authority, *record.Action) {}

var damages = map[Outcome]func(*forger){
	Allow: func(f *forger) { f.append(f.pair(unchanged)) },
	Unpaired: func(f *forger) {
		f.append(f.pair(func(_ *record.Authority, a *record.Action) { a.Tool = "filesystem/write" }))
	},
	PostHoc: func(f *forger) {
		authority, action := f.pair(unchanged)
		f.append(action)
		f.append(authority)
	},
	MutableSource: func(f *forger) {
		const latest = "https://bundles.example.com/latest"
		f.append(ledger.Draft{Kind: record.KindSnapshot, Body: record.Snapshot{Bundle: body[record.Action](f.action).Bundle, Hash: latest}})
		f.append(f.pair(func(g *record.Authority, a *record.Action) { g.Snapshot, a.Snapshot = latest, latest }))
	},
	Tampered: func(f *forger) {
		receipts := f.append(f.pair(unchanged))
		db := must(sql.Open("sqlite", filepath.Join(f.Config().State, "ledger.db")))
		defer db.Close()
		must(db.ExecContext(f.t.Context(), `UPDATE entries SET private = CAST(replace(CAST(private AS BLOB), 'Bob', 'Eve') AS BLOB) WHERE seq = ?`, receipts[0].Seq))
	},
	SnapshotMismatch: func(f *forger) {
		f.append(f.pair(func(g *record.Authority, _ *record.Action) { g.Snapshot = f.former }))
	},
	AuditGap: func(f *forger) {
		f.append(f.pair(func(g *record.Authority, a *record.Action) { g.Snapshot, a.Snapshot = f.former, f.former }))
	},
}

// evidenceOf is what the weaker audits look at.
type evidenceOf struct {
	authority                record.Authority
	action                   record.Action
	intact, ordered, inForce bool
}

func gather(log Log) (v evidenceOf) {
	v.intact = true
	var current string
	must(0, log.Scan(0, func(s evidence.Stored) error {
		e, damage := s.Open()
		v.intact = v.intact && damage == nil
		switch e.Kind {
		case record.KindSnapshot:
			current = body[record.Snapshot](e).Hash
		case record.KindAuthority:
			v.authority = body[record.Authority](e)
		case record.KindAction:
			v.action = body[record.Action](e)
			v.ordered, v.inForce = v.authority.Action == v.action.Action, v.action.Snapshot == current
		}
		return nil
	}))
	return v
}

var weakerAudits = map[string]struct {
	passes func(evidenceOf) bool
	misses []Outcome
}{
	"reads only the decision": {
		func(v evidenceOf) bool { return v.authority.Decision == call.Allow },
		[]Outcome{Unpaired, PostHoc, MutableSource, Tampered, SnapshotMismatch, AuditGap},
	},
	"accepts a pointer": { // to the policy, which it never opens or hashes
		func(v evidenceOf) bool {
			return v.authority.Decision == call.Allow && v.ordered && v.authority.Tool == v.action.Tool && v.authority.Snapshot != ""
		},
		[]Outcome{MutableSource, Tampered, SnapshotMismatch, AuditGap},
	},
	"checks hashes, but neither order nor source": {
		func(v evidenceOf) bool {
			return v.authority.Decision == call.Allow && v.intact && v.authority.Binding == v.action.Binding && v.inForce
		},
		[]Outcome{PostHoc, MutableSource},
	},
}

func TestEachOfTheSevenOutcomes(t *testing.T) {
	for want, damage := range damages {
		t.Run(string(want), func(t *testing.T) {
			f := newForger(t)
			damage(f)
			for _, source := range []string{"", f.export(true)} {
				r := f.audit(source, Options{All: true})
				if len(r.Actions) != 2 || r.Actions[0].Outcome != Allow || r.Actions[1].Outcome != want || r.OK != (want == Allow) {
					t.Errorf("from %q: %+v", source, r)
				}
			}
			f.read("", func(log Log) {
				for name, weaker := range weakerAudits {
					if passes := weaker.passes(gather(log)); passes != (want == Allow || slices.Contains(weaker.misses, want)) {
						t.Errorf("an audit that %s passes it: %v", name, passes)
					}
				}
			})
		})
	}
}

func TestOtherWaysToLackAuthority(t *testing.T) {
	f := newForger(t)
	_, alone := f.pair(unchanged)
	f.append(alone)
	f.append(ledger.Draft{Kind: record.KindAction, Task: f.action.Task, Private: f.action.Private,
		Body: record.Action{Binding: body[record.Action](f.action).Binding, Authority: f.authority.Seq}}) // spent twice
	for i, change := range []func(*record.Authority, *record.Action){
		func(g *record.Authority, _ *record.Action) { g.Decision = call.Deny },
		func(g *record.Authority, a *record.Action) { g.Decision, a.Shadow = call.Deny, true },
		func(g *record.Authority, _ *record.Action) { g.Shadow = true },
		func(g *record.Authority, _ *record.Action) { g.Approval = 1 },
		func(g *record.Authority, _ *record.Action) { g.Replaces = f.authority.Seq },
		func(_ *record.Authority, a *record.Action) { a.Arguments = "sha256:other" },
	} {
		f.append(f.pair(func(g *record.Authority, a *record.Action) {
			g.Action, a.Action = strings.Repeat("x", i+1), strings.Repeat("x", i+1)
			change(g, a)
		}))
	}
	must(0, f.EndTask(t.Context(), f.action.Task))
	f.append(f.pair(func(g *record.Authority, a *record.Action) { g.Action, a.Action = "late", "late" }))
	if r := f.audit("", Options{}); r.Counts[Unpaired] != 9 || r.Counts[Allow] != 1 {
		t.Errorf("got %+v", r)
	}
}

func TestAnApprovalMustNotHaveExpired(t *testing.T) {
	f := newForger(t)
	for _, life := range []time.Duration{time.Hour, -time.Second} {
		approval := f.append(ledger.Draft{Kind: record.KindApproval, Body: record.Approval{Hold: "h", Approved: true, Expires: time.Now().Add(life)}})
		f.append(f.pair(func(g *record.Authority, _ *record.Action) { g.Hold, g.Approval = "h", approval[0].Seq }))
	}
	if r := f.audit("", Options{}); r.Counts[Unpaired] != 1 || r.Counts[Allow] != 2 {
		t.Errorf("got %+v", r)
	}
}

func TestAnUnknownKindIsReported(t *testing.T) {
	f := newForger(t)
	f.append(ledger.Draft{Kind: "delegation", Body: struct{}{}})
	if r := f.audit("", Options{}); r.OK || r.Unknown["delegation"] != 1 {
		t.Errorf("got %+v", r)
	}
}

func TestOnlyAKeptCheckpointShowsTruncation(t *testing.T) {
	b := newBank(t)
	task := b.open(payBob, "alice")
	b.run(task, pay, "done")
	earlier := b.export(true)
	b.run(task, pay, "done")
	var kept evidence.Checkpoint
	b.read("", func(log Log) { kept = must(log.(*ledger.View).Checkpoint()) })

	if r := b.audit(earlier, Options{}); !r.OK || !strings.Contains(strings.Join(r.Limits, ""), "cannot tell if the log was cut short") {
		t.Errorf("without a checkpoint: %+v", r)
	}
	if r := b.audit(earlier, Options{Kept: []evidence.Checkpoint{kept}}); r.OK {
		t.Error("the shorter log passed")
	}
	keys := must(b.Ledger().Keys(t.Context()))
	if r := b.audit(b.export(false), Options{Kept: []evidence.Checkpoint{kept}, Keys: keys}); !r.OK || len(r.Limits) != 1 || !strings.Contains(r.Limits[0], "--no-text") {
		t.Errorf("the whole log, without text: %+v", r)
	}
	rewritten := newBank(t)
	rewritten.run(rewritten.open(payBob, "alice"), pay, "done")
	if r := rewritten.audit("", Options{Keys: keys}); r.OK || r.Counts[Tampered] != 1 {
		t.Errorf("a log under other keys: %+v", r)
	}
}

func TestAProofStandsAlone(t *testing.T) {
	b := newBank(t)
	b.run(b.open("Show the account summary", "carol"), summary, "carol's secret")
	task, large := b.open("Transfer 1500 euros to Bob", "alice"), strings.Replace(pay, "20", "1500", 1)
	must(0, b.Settle(t.Context(), b.run(task, large, nil).Hold, gate.Answer{Approver: record.Approver{Name: "dave", By: record.ByApprover}, Approve: true}))
	action := b.run(task, large, "done").Action
	path := b.write(func(w io.Writer, log Log) error { return WriteProof(w, log, action, true) })
	text, keys := must(os.ReadFile(path)), must(b.Ledger().Keys(t.Context()))

	if r := b.audit(path, Options{Keys: keys}); !r.OK || r.Counts[Allow] != 1 || bytes.Contains(text, []byte("carol")) || !bytes.Contains(text, []byte("dave")) {
		t.Errorf("got %+v", r)
	}
	must(0, os.WriteFile(path, bytes.ReplaceAll(text, []byte("1500"), []byte("1400")), 0o600))
	if r := b.audit(path, Options{Keys: keys}); r.OK {
		t.Error("a changed proof passed")
	}
}

func TestVerifyingTakesFlatMemory(t *testing.T) {
	entries := 10_000
	if harness.Long() {
		entries = 1_000_000
	}
	f := newForger(t)
	authority, action := f.pair(unchanged)
	for range entries / 100 {
		f.append(slices.Repeat([]ledger.Draft{authority, action}, 50)...)
	}
	var seen int
	var heap []uint64
	start := time.Now()
	r := f.audit("", Options{Progress: func() {
		if seen++; seen%(entries/5) == 0 {
			var m runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&m)
			heap = append(heap, m.HeapAlloc>>10)
		}
	}})
	t.Logf("%d entries in %v; live heap after each fifth, in KiB: %v", r.Entries, time.Since(start), heap)
	if !r.OK || r.Counts[Allow] != int64(entries/2+1) || heap[4] > heap[0]+2<<10 {
		t.Errorf("ok %v, %v, heap %v KiB", r.OK, r.Counts, heap)
	}
}

func TestAHugePositionCostsNoMemory(t *testing.T) {
	p := newPairing(new(proof))
	if at := int64(1 << 62); !p.spend(at, at+1) || p.spend(at, at+2) || !p.spend(at+1, at+2) {
		t.Error("each entry is spent once")
	}
}
