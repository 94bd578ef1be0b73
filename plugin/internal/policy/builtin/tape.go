package builtin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// ErrNotRecorded says that a replay asked something that the original decision did not.
var ErrNotRecorded = errors.New("no answer was recorded")

// A Tape holds the answers that impure builtins gave in one decision. Each
// question is put once, so an answer holds for the whole decision, and a replay
// may ask in any order, on either engine. Its zero value records. A tape is not
// safe for concurrent use.
type Tape struct {
	answers   []answer
	places    map[question]int // in answers
	replaying bool
	volatile  bool
	missed    bool // the latest question had no answer to replay
	reworking bool
	missing   error // why an answer could not be worked out again
}

type question struct{ builtin, args string }

// An answer with neither Answer nor Error was undefined.
type answer struct {
	Builtin string          `json:"builtin"`
	Args    json.RawMessage `json:"args"`
	Answer  json.RawMessage `json:"answer,omitempty"`
	Error   *string         `json:"error,omitempty"`

	err error // what Error says
}

// Replay returns a tape that gives the answers of [Tape.Answers] again.
func Replay(answers json.RawMessage) (*Tape, error) {
	t := &Tape{replaying: true}
	if len(answers) == 0 {
		return t, nil
	}
	var stored []answer
	if err := json.Unmarshal(answers, &stored); err != nil {
		return nil, fmt.Errorf("recorded answers: %w", err)
	}
	for _, a := range stored {
		// Whatever held the answers may have spaced or escaped them its own way.
		var args any
		err := canon.Unmarshal(a.Args, &args)
		if err == nil {
			a.Args, err = canon.Encode(args)
		}
		if err != nil {
			return nil, fmt.Errorf("recorded arguments of %s: %w", a.Builtin, err)
		}
		if a.Error != nil {
			a.err = errors.New(*a.Error)
		}
		t.add(a)
	}
	return t, nil
}

// Answers returns what was recorded, or nil. Its parts are JSON already, so it only joins them.
func (t *Tape) Answers() json.RawMessage {
	if len(t.answers) == 0 {
		return nil
	}
	var out bytes.Buffer
	separator := "["
	for _, a := range t.answers {
		out.Grow(len(a.Args) + len(a.Answer) + 128)
		out.WriteString(separator + `{"builtin":` + quote(a.Builtin) + `,"args":`)
		json.HTMLEscape(&out, a.Args) // as encoding/json has written the rest
		if len(a.Answer) > 0 {
			out.WriteString(`,"answer":`)
			out.Write(a.Answer)
		}
		if a.Error != nil {
			out.WriteString(`,"error":` + quote(*a.Error))
		}
		out.WriteByte('}')
		separator = ","
	}
	return append(out.Bytes(), ']')
}

func quote(s string) string {
	text, _ := json.Marshal(s) // any string can be written
	return string(text)
}

// Volatile reports whether an answer could change by itself.
func (t *Tape) Volatile() bool { return t.volatile }

// Cause makes the error of an evaluation under ctx wrap [ErrNotRecorded], if
// that is what stopped it. OPA keeps only the text of a builtin's halt.
func Cause(ctx context.Context, err error) error {
	if _, tape := from(ctx); tape != nil && tape.missed && strings.HasSuffix(err.Error(), ErrNotRecorded.Error()) {
		return fmt.Errorf("%s%w", strings.TrimSuffix(err.Error(), ErrNotRecorded.Error()), ErrNotRecorded)
	}
	return err
}

func (t *Tape) add(a answer) {
	if t.places == nil {
		t.places = map[question]int{}
	}
	t.places[question{a.Builtin, string(a.Args)}] = len(t.answers)
	t.answers = append(t.answers, a)
}

// play returns the answer on the tape. If there is none and the tape records,
// it asks. Failures are kept too, so a decision that failed replays as such.
func (t *Tape) play(builtin string, p purity, args any, ask func() ([]byte, error)) ([]byte, error) {
	key, err := canon.Encode(args)
	if err != nil {
		return nil, err
	}
	t.volatile = t.volatile || p == volatile
	t.missed = false
	if i, ok := t.places[question{builtin, string(key)}]; ok {
		return t.answers[i].Answer, t.answers[i].err
	}
	if t.missed = t.replaying; t.missed {
		return nil, ErrNotRecorded
	}
	a := answer{Builtin: builtin, Args: key}
	if t.reworking {
		return t.rework(a, p, ask)
	}
	if a.Answer, a.err = ask(); a.err != nil {
		a.Answer, a.Error = nil, new(a.err.Error())
	}
	t.add(a)
	return a.Answer, a.err
}

// correct chooses between the first release's answer of a pure builtin and its
// correction. A new decision gets the correction, which is recorded if it
// differs. So a replay that finds no record gives the first. t may be nil.
func (t *Tape) correct(builtin string, args, first, corrected any, differs bool) (any, error) {
	if t == nil || !t.replaying && !differs {
		return corrected, nil
	}
	answer, err := t.play(builtin, recorded, args, func() ([]byte, error) { return json.Marshal(corrected) })
	if t.missed {
		t.missed = false
		return first, nil
	}
	return json.RawMessage(answer), err
}

// run answers a call of e as JSON.
func (e *entry) run(ctx context.Context, args []any) ([]byte, error) {
	scene, tape := from(ctx)
	ask := func() ([]byte, error) {
		v, err := e.answer(ctx, scene, args)
		if err != nil {
			return nil, err
		}
		return json.Marshal(v)
	}
	if tape == nil || e.purity == pure {
		return ask()
	}
	return tape.play(e.name, e.purity, args, ask)
}
