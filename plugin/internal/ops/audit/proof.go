package audit

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// maxProofEntries has room for the most turns of a task, and the messages that they answer.
const maxProofEntries = 25_000

// WriteProof writes the entries of one action, each with the proof that the
// ledger's checkpoint covers it. It shows nothing of other actions or tasks.
func WriteProof(w io.Writer, log Log, action string, text bool) error {
	story, err := Story(log, action)
	if err != nil {
		return err
	}
	if len(story) > maxProofEntries {
		return fmt.Errorf("the action rests on %d entries, and a proof has at most %d: export the whole log", len(story), maxProofEntries)
	}
	view, enc, err := startExport(w, log, oneAction, text)
	if err != nil {
		return err
	}
	for _, e := range story {
		stored, err := view.Stored(e.Entry)
		if err != nil {
			return err
		}
		path, err := view.Prove(e.Entry)
		if err != nil {
			return err
		}
		l := lineOf(stored, text)
		l.Proof = &path
		if err := enc.Encode(l); err != nil {
			return err
		}
	}
	return nil
}

// proof is the [Log] of one action.
type proof struct{ lines []line }

func readProof(x *export) (*proof, error) {
	p := new(proof)
	return p, x.lines(0, func(l line) error {
		if n := len(p.lines); l.Proof == nil || n == maxProofEntries || n > 0 && l.Seq <= p.lines[n-1].Seq {
			return fmt.Errorf("%s: a proof has at most %d entries, in order, each with its path", x.file.Name(), maxProofEntries)
		}
		p.lines = append(p.lines, l)
		return nil
	})
}

func (p *proof) Size() int64 { return int64(len(p.lines)) }

func (*proof) Extent() evidence.Extent { return evidence.Extent{} }

func (p *proof) Scan(from int64, f func(evidence.Stored) error) error {
	for _, l := range p.lines {
		if l.Seq >= from {
			if err := f(l.stored()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *proof) Stored(seq int64) (evidence.Stored, error) {
	if i := slices.IndexFunc(p.lines, func(l line) bool { return l.Seq == seq }); i >= 0 {
		return p.lines[i].stored(), nil
	}
	return evidence.Stored{}, ledger.ErrNotFound
}

func (p *proof) Check(a evidence.Audit, visit func(evidence.Entry, error) error) (s evidence.Summary, _ error) {
	switch {
	case len(a.Trusted) == 0:
		return s, errors.New("a proof enrols no keys: pass the ledger's public keys with --jwks")
	case len(a.Kept) > 0:
		return s, errors.New("a proof cannot be held against other checkpoints: audit the ledger or a whole export")
	}
	s.Signed, s.Entries = true, p.Size()
	decided := false
	for _, l := range p.lines {
		e, damage := l.Proof.Verify(l.stored(), a.Trusted...)
		if damage == nil && s.Checkpoint.Size > 0 && l.Proof.Checkpoint.Root != s.Checkpoint.Root {
			damage = errors.New("it is proved against another checkpoint than the entry before")
		}
		if damage != nil {
			s.Signed = false
			a.Report(evidence.Damage{Seq: l.Seq, Part: evidence.InCheckpoint, Problem: damage.Error()})
			e, _ = l.stored().Open()
		}
		s.Checkpoint, decided = l.Proof.Checkpoint, decided || e.Kind == record.KindAuthority || e.Kind == record.KindAction
		if err := visit(e, damage); err != nil {
			return s, err
		}
	}
	if !decided {
		return s, errors.New("the proof holds no action")
	}
	return s, nil
}
