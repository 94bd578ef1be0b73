package audit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// pairing holds each action against its authority, and both against the snapshots.
type pairing struct {
	log       Log
	extent    evidence.Extent
	snapshots map[string]snapshotState // by hash
	reigns    map[string][]reign       // by bundle, oldest first
	restored  int64
	// spent has a bit for each authority and approval that an action has used.
	// It is sparse, since a damaged export may state any position.
	spent map[int64]uint64
	// ended has the tasks that were ended, each as a hash to keep it small.
	ended map[uint64]struct{}
	// recent spares the log a lookup, since most actions soon follow their authority.
	recent [256]evidence.Entry
}

type snapshotState int

const (
	pointer snapshotState = iota // the log has its name at most
	frozen
	altered
)

// A reign is the time in which a snapshot was in force: until the next.
type reign struct {
	from int64
	hash string
}

func newPairing(log Log) *pairing {
	return &pairing{
		log: log, extent: log.Extent(), snapshots: map[string]snapshotState{}, reigns: map[string][]reign{},
		spent: map[int64]uint64{}, ended: map[uint64]struct{}{},
	}
}

var taskSeed = maphash.MakeSeed()

func (p *pairing) end(task string) { p.ended[maphash.String(taskSeed, task)] = struct{}{} }

func (p *pairing) hasEnded(task string) bool {
	_, ended := p.ended[maphash.String(taskSeed, task)]
	return ended
}

func (p *pairing) activate(seq int64, s record.Snapshot, state snapshotState) {
	p.snapshots[s.Hash] = max(p.snapshots[s.Hash], state)
	p.reigns[s.Bundle] = append(p.reigns[s.Bundle], reign{seq, s.Hash})
}

func (p *pairing) inForce(bundle string, seq int64) string {
	reigns := p.reigns[bundle]
	i, _ := slices.BinarySearchFunc(reigns, seq, func(r reign, seq int64) int { return cmp.Compare(r.from, seq) })
	if i == 0 {
		return ""
	}
	return reigns[i-1].hash
}

func (p *pairing) remember(e evidence.Entry, damage error) {
	if damage == nil && len(e.Private) < 16<<10 {
		p.recent[e.Seq%int64(len(p.recent))] = e
	}
}

func (p *pairing) entry(seq int64) (e evidence.Entry, damage, err error) {
	if e := p.recent[max(seq, 0)%int64(len(p.recent))]; e.Seq == seq && e.Kind != "" {
		return e, nil, nil
	}
	return entryAt(p.log, seq)
}

// spend marks an earlier entry as used, and reports whether it was free.
func (p *pairing) spend(seq, by int64) bool {
	if seq < 0 || seq >= by || p.spent[seq/64]>>(seq%64)&1 == 1 {
		return false
	}
	p.spent[seq/64] |= 1 << (seq % 64)
	return true
}

// judge returns the outcome of an action. An error means that the log could not be read.
func (p *pairing) judge(e evidence.Entry, damage error) (Finding, error) {
	var action record.Action
	unreadable := json.Unmarshal(e.Body, &action)
	f := Finding{Entry: e.Seq, Action: action.Action, Tool: action.Tool, snapshot: action.Snapshot}
	is := func(outcome Outcome, format string, args ...any) (Finding, error) {
		f.Outcome, f.Why = outcome, fmt.Sprintf(format, args...)
		return f, nil
	}
	if damage != nil || unreadable != nil {
		return is(Tampered, "the entry is not as it was written")
	}

	if !p.extent.Holds(e.Seq) {
		return is(Unchecked, "the entries around it are not at hand")
	}

	at := cmp.Or(action.Authority, e.Seq-1)
	grant, damage, err := p.entry(at)
	if err != nil {
		return f, err
	}
	var authority record.Authority
	switch {
	case damage != nil:
		return is(Tampered, "its authority, entry %d, is not as it was written", at)
	case p.absent(grant):
		return is(Unchecked, "its authority, entry %d, is not at hand", at)
	case grant.Kind != record.KindAuthority || json.Unmarshal(grant.Body, &authority) != nil || authority.Action != action.Action:
		return is(Unpaired, "entry %d is not its authority", at)
	case at > e.Seq:
		return is(PostHoc, "its authority is the later entry %d", at)
	case authority.Tool != action.Tool || authority.BehaviorHash != action.BehaviorHash || authority.Arguments != action.Arguments ||
		grant.Task != e.Task || !sameArguments(grant, e):
		return is(Unpaired, "entry %d decided another call", at)
	case action.Shadow && authority.Shadow:
		return is(Shadow, "without shadow mode: %s", authority.Decision)
	case authority.Decision != call.Allow || authority.Shadow:
		return is(Unpaired, "entry %d did not allow it", at)
	case at < p.restored:
		return is(Unpaired, "the restore in entry %d voided its authority", p.restored)
	case p.hasEnded(e.Task):
		return is(Unpaired, "its task had ended")
	case !p.spend(at, e.Seq) || authority.Replaces != 0 && !p.spend(authority.Replaces, at):
		return is(Unpaired, "an earlier action had spent its authority")
	}
	if authority.Approval != 0 {
		switch approval, damage, err := p.entry(authority.Approval); {
		case err != nil:
			return f, err
		case p.absent(approval):
			return is(Unchecked, "its approval, entry %d, is not at hand", authority.Approval)
		case damage != nil || !p.approves(approval, &authority, grant):
			return is(Unpaired, "entry %d is not an unspent, unexpired approval of this call", authority.Approval)
		}
	}

	switch state := p.snapshots[authority.Snapshot]; {
	case state == altered:
		return is(Tampered, "its snapshot is not as it was written")
	case authority.Snapshot != action.Snapshot || authority.Bundle != action.Bundle:
		return is(SnapshotMismatch, "it ran under another snapshot than its authority, entry %d, names", at)
	case state == pointer:
		return is(MutableSource, "the log holds no frozen copy of the snapshot that entry %d names", at)
	case p.inForce(action.Bundle, at) != action.Snapshot || p.inForce(action.Bundle, e.Seq) != action.Snapshot:
		return is(AuditGap, "its snapshot was not the one in force")
	}
	return is(Allow, "")
}

// absent reports whether an entry was not found because its archive is not at hand.
func (p *pairing) absent(e evidence.Entry) bool {
	return e.Kind == "" && e.Seq >= 0 && e.Seq < p.extent.From
}

func (p *pairing) approves(e evidence.Entry, authority *record.Authority, grant evidence.Entry) bool {
	var approval record.Approval
	return e.Kind == record.KindApproval && json.Unmarshal(e.Body, &approval) == nil &&
		approval.Approved && approval.Hold == authority.Hold && grant.Time.Before(approval.Expires) && p.spend(e.Seq, grant.Seq)
}

// sameArguments compares the arguments themselves, where neither entry was erased.
func sameArguments(authority, action evidence.Entry) bool {
	if authority.Erased || action.Erased {
		return true
	}
	type asked struct{ Arguments json.RawMessage }
	var decided struct{ Question asked }
	var ran asked
	return json.Unmarshal(authority.Private, &decided) == nil && json.Unmarshal(action.Private, &ran) == nil &&
		bytes.Equal(decided.Question.Arguments, ran.Arguments)
}
