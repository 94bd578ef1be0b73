package builtin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
)

// Rework returns a tape for deciding again under another policy. It never asks
// the judge or anything volatile, whose recorded answers stand. It asks the
// rest where no answer was recorded, and all of it unless the answers still hold.
func Rework(answers json.RawMessage, stillHold bool) (*Tape, error) {
	recorded, err := Replay(answers)
	if err != nil {
		return nil, err
	}
	t := &Tape{reworking: true}
	for _, a := range recorded.answers {
		if stillHold || !followsFromBundle(a) {
			t.add(a)
		}
	}
	return t, nil
}

// followsFromBundle reports whether a change of tools, words or settings may change an answer.
func followsFromBundle(a answer) bool {
	return !a.judges() && slices.ContainsFunc(slices.Concat(historyBuiltins, groundingBuiltins, askedBuiltins), func(e entry) bool { return e.name == a.Builtin })
}

func (a answer) judges() bool {
	return a.Builtin == "groundwall.ground" && (bytes.HasPrefix(a.Args, []byte(`["ruling"`)) || bytes.HasPrefix(a.Args, []byte(`["judge"`)))
}

// Missing returns why a tape from [Rework] could not give some answer, or nil.
func (t *Tape) Missing() error { return t.missing }

// rework answers a question that the tape lacks.
func (t *Tape) rework(a answer, p purity, ask func() ([]byte, error)) ([]byte, error) {
	topic, _, _ := bytes.Cut(a.Args, []byte(","))
	if i := slices.IndexFunc(t.answers, func(o answer) bool { return o.judges() && bytes.HasPrefix(o.Args, topic) }); i >= 0 && a.judges() { // under another review of the tool
		return t.answers[i].Answer, t.answers[i].err
	}
	var err error
	switch {
	case a.judges():
		t.missing = fmt.Errorf("%w from the judge", ErrNotRecorded)
	case p == volatile:
		t.missing = fmt.Errorf("%w from %s, and today's may differ", ErrNotRecorded, a.Builtin)
	default:
		if a.Answer, err = ask(); err == nil {
			t.add(a)
			return a.Answer, nil
		}
		t.missing = fmt.Errorf("%w, and none can be worked out: %w", ErrNotRecorded, err)
	}
	return nil, t.missing
}
