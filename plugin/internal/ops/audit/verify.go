package audit

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// Outcome is what an audit says of one action.
type Outcome string

// The outcomes. Each refusal names the first link that is missing.
const (
	Allow            Outcome = "ALLOW"
	Tampered         Outcome = "REFUSED_TAMPERED"          // the action, its authority or its snapshot is not as it was written
	Unpaired         Outcome = "REFUSED_UNPAIRED"          // no authority, or one that did not allow this call
	PostHoc          Outcome = "REFUSED_POST_HOC"          // the authority was written later
	MutableSource    Outcome = "REFUSED_MUTABLE_SOURCE"    // a pointer, and no frozen snapshot
	SnapshotMismatch Outcome = "REFUSED_SNAPSHOT_MISMATCH" // action and authority name different snapshots
	AuditGap         Outcome = "REFUSED_AUDIT_GAP"         // they agree, but that snapshot was not in force
	// Shadow is for a call that shadow mode let through, and that claims no authority.
	Shadow Outcome = "SHADOW"
	// Unchecked is for a call whose evidence lies partly in archives that are not at hand.
	Unchecked Outcome = "UNCHECKED"
)

// Outcomes lists them in the order of reports.
var Outcomes = []Outcome{Allow, Shadow, Unchecked, Unpaired, PostHoc, MutableSource, Tampered, SnapshotMismatch, AuditGap}

// Refused reports whether the outcome fails an audit.
func (o Outcome) Refused() bool { return o != Allow && o != Shadow && o != Unchecked }

// maxListed is how many refusals, and how many faults, a report lists. All are counted.
const maxListed = 10_000

// Finding is the outcome of one action.
type Finding struct {
	Entry   int64   `json:"entry"`
	Action  string  `json:"action"`
	Tool    string  `json:"tool"`
	Outcome Outcome `json:"outcome"`
	Why     string  `json:"why,omitempty"`

	snapshot string
}

// Options say what an auditor brings.
type Options struct {
	// Keys come from a source that the auditor trusts, and Kept checkpoints from outside the ledger.
	Keys evidence.KeySet
	Kept []evidence.Checkpoint
	// Published, if any, are the bundles that every snapshot must come from.
	Published []*snapshot.Source
	// Partial accepts that archive files are missing, and checks the rest.
	Partial bool
	// All lists the actions that pass too, at the cost of memory for each.
	All bool
	// Progress, if not nil, is told of each entry.
	Progress func()
}

// Report is the result of an audit.
type Report struct {
	// OK says that no action is refused, and nothing is damaged or unknown.
	OK      bool              `json:"ok"`
	Origin  string            `json:"origin"`
	Entries int64             `json:"entries"`
	Root    string            `json:"root"`
	Counts  map[Outcome]int64 `json:"counts"`
	Actions []Finding         `json:"actions"`
	Faults  int64             `json:"faults"`
	Damage  []evidence.Damage `json:"damage"`
	// Unknown counts the entries of kinds that this release does not know.
	Unknown map[string]int64 `json:"unknown_kinds,omitempty"`
	// Witnessed is how many entries a checkpoint from elsewhere vouches for.
	Witnessed int64 `json:"witnessed"`
	// Limits says what this audit could not check.
	Limits []string `json:"limits"`
}

// Refusals returns how many actions were refused.
func (r *Report) Refusals() (n int64) {
	for outcome, count := range r.Counts {
		if outcome.Refused() {
			n += count
		}
	}
	return n
}

var otherKinds = []string{
	record.KindKey, record.KindTask, record.KindApproval, record.KindResult, record.KindErasure, record.KindSeal, record.KindMove,
	record.KindArchive, record.KindBookmark, record.KindGrant, record.KindLabel,
}

// Verify audits a log in one pass. Its memory is a bit for each entry, a
// word for each task that was ended, and what it lists.
func Verify(log Log, o Options) (*Report, error) {
	v := &verifier{
		Options: o,
		pairing: newPairing(log),
		report: &Report{
			Counts: map[Outcome]int64{}, Unknown: map[string]int64{},
			Actions: []Finding{}, Damage: []evidence.Damage{}, Limits: []string{},
		},
		unpaired: map[string]int{},
	}
	summary, err := log.Check(evidence.Audit{Trusted: o.Keys, Kept: o.Kept, Report: v.damaged}, v.visit)
	if err != nil {
		return nil, err
	}
	v.cover(summary)
	v.finish(summary)
	if _, partial := log.(*proof); partial {
		v.report.Limits = append(v.report.Limits, "a proof holds only some entries, so it cannot show that no later snapshot was in force, or that the certificate was spent only once")
	}
	if x, ok := log.(*export); ok && x.NoText {
		v.report.Limits = append(v.report.Limits, "the export was made with --no-text, so it cannot tell if text was changed, or removed without an erasure")
	}
	return v.report, nil
}

type verifier struct {
	Options
	*pairing
	report   *Report
	unpaired map[string]int // where in the report, by action
}

func (v *verifier) damaged(d evidence.Damage) {
	if v.report.Faults++; len(v.report.Damage) < maxListed {
		v.report.Damage = append(v.report.Damage, d)
	}
}

func (v *verifier) visit(e evidence.Entry, damage error) error {
	if v.Progress != nil {
		v.Progress()
	}
	switch {
	case e.Kind == record.KindAction:
		finding, err := v.judge(e, damage)
		v.add(finding)
		return err
	case e.Kind == record.KindAuthority:
		v.remember(e, damage)
		v.lateAuthority(e)
	case e.Kind == record.KindSnapshot:
		v.snapshot(e, damage)
	case e.Kind == record.KindRevocation && damage == nil:
		v.end(e.Task)
	case e.Kind == record.KindRestore:
		v.restored = e.Seq
	case damage == nil && !slices.Contains(otherKinds, e.Kind):
		v.report.Unknown[e.Kind]++
	}
	return nil
}

func (v *verifier) add(f Finding) {
	v.report.Counts[f.Outcome]++
	if v.All || f.Outcome.Refused() && len(v.report.Actions) < maxListed {
		if f.Outcome == Unpaired {
			v.unpaired[f.Action] = len(v.report.Actions)
		}
		v.report.Actions = append(v.report.Actions, f)
	}
}

// amend changes an outcome in the light of a later entry.
func (v *verifier) amend(f *Finding, outcome Outcome, why string) {
	v.report.Counts[f.Outcome]--
	v.report.Counts[outcome]++
	f.Outcome, f.Why = outcome, why
}

// lateAuthority notices an authority for an action that has already run without one.
func (v *verifier) lateAuthority(e evidence.Entry) {
	var authority record.Authority
	if len(v.unpaired) == 0 || json.Unmarshal(e.Body, &authority) != nil || authority.Decision != "allow" {
		return
	}
	if i, ok := v.unpaired[authority.Action]; ok {
		delete(v.unpaired, authority.Action)
		v.amend(&v.report.Actions[i], PostHoc, fmt.Sprintf("its authority is the later entry %d", e.Seq))
	}
}

func (v *verifier) snapshot(e evidence.Entry, damage error) {
	var body record.Snapshot
	state := frozen
	switch err := json.Unmarshal(e.Body, &body); {
	case damage != nil || err != nil || e.Erased:
		state = altered
	case len(e.Private) == 0:
		state = pointer
	case canon.Sum(e.Private) != body.Hash:
		state = altered
		v.damaged(evidence.Damage{Seq: e.Seq, Part: evidence.InPrivate, Problem: "the snapshot does not have the hash that the entry states"})
	case len(v.Published) > 0:
		v.trace(e)
	}
	v.activate(e.Seq, body, state)
}

func (v *verifier) trace(e evidence.Entry) {
	switch from, err := snapshot.Trace(e.Private, v.Published); {
	case err != nil || from.Bundle == nil:
		v.damaged(evidence.Damage{Seq: e.Seq, Part: "snapshot", Problem: "it was made from none of the published bundles"})
	case !from.OurGate:
		v.report.Limits = append(v.report.Limits,
			fmt.Sprintf("the snapshot in entry %d has a published bundle, but another release's gate: audit it with that release", e.Seq))
	}
}

// cover says what part of the log the audit had.
func (v *verifier) cover(s evidence.Summary) {
	limit := func(format string, args ...any) {
		v.report.Limits = append(v.report.Limits, fmt.Sprintf(format, args...))
	}
	switch x, deleted := v.extent, s.Archive.From; {
	case x.To > 0:
		limit("the files hold entries %d to %d; only their ledger can show that no other file is missing", x.From, x.To-1)
	case !s.Signed: // what the archive entry says cannot be believed
	case x.From > deleted && !v.Partial:
		v.damaged(evidence.Damage{Seq: -1, Part: evidence.InArchive, Problem: fmt.Sprintf(
			"the archives of entries %d to %d are missing: name their folder with --archive, or check the rest with --partial", deleted, x.From-1)})
	case x.From > deleted:
		limit("the archives of entries %d to %d are not at hand, so those were not checked", deleted, x.From-1)
	}
	if deleted := min(v.extent.From, s.Archive.From); deleted > 0 && v.extent.To == 0 {
		limit("retention deleted the archives of entries 0 to %d", deleted-1)
	}
	if s.Unmatched > 0 {
		limit("%d of the checkpoints end among entries that are not at hand, and vouch for nothing", s.Unmatched)
	}
}

func (v *verifier) finish(s evidence.Summary) {
	r := v.report
	r.Origin, r.Entries, r.Root, r.Witnessed = s.Checkpoint.Origin, s.Entries, evidence.Name(s.Checkpoint.Root), s.Witnessed
	for i := range r.Actions {
		switch f := &r.Actions[i]; {
		case !s.Signed:
			v.amend(f, Tampered, "no trusted checkpoint covers the log")
		case f.Outcome == MutableSource && v.snapshots[f.snapshot] == frozen:
			v.amend(f, AuditGap, "its snapshot entered the log only later")
		}
	}
	for outcome, n := range r.Counts {
		if !s.Signed && outcome != Tampered {
			r.Counts[Tampered] += n
			n = 0
		}
		if n == 0 {
			delete(r.Counts, outcome)
		}
	}
	r.OK = s.Signed && r.Faults == 0 && r.Refusals() == 0 && len(r.Unknown) == 0

	if len(v.Keys) == 0 {
		r.Limits = append(r.Limits, "no keys were given (--jwks), so the log was checked against the keys that it enrols itself")
	}
	if len(v.Kept) == 0 {
		r.Limits = append(r.Limits, "no checkpoint was given (--checkpoint), so it cannot tell if the log was cut short or rewritten whole")
	} else if r.Faults == 0 && s.Witnessed < v.log.Size() {
		r.Limits = append(r.Limits, fmt.Sprintf("the checkpoints cover %d entries, so it cannot tell if later ones were cut or rewritten", s.Witnessed))
	}
}
