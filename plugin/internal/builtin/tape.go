package builtin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/groundwall/groundwall/plugin/internal/canon"
)

// ErrNotRecorded says that a replay asked something that the original decision did not.
var ErrNotRecorded = errors.New("no answer was recorded")

// A Tape holds the answers that impure builtins gave in one decision. Its zero
// value records.
type Tape struct {
	answers   []answer
	replaying bool
	volatile  bool
}

type answer struct {
	Builtin string          `json:"builtin"`
	Args    json.RawMessage `json:"args"`
	Answer  json.RawMessage `json:"answer"`
}

// Replay returns a tape that gives the answers of [Tape.Answers] again.
func Replay(answers json.RawMessage) (*Tape, error) {
	t := &Tape{replaying: true}
	if len(answers) == 0 {
		return t, nil
	}
	return t, json.Unmarshal(answers, &t.answers)
}

// Answers returns what was recorded, or nil.
func (t *Tape) Answers() (json.RawMessage, error) {
	if len(t.answers) == 0 {
		return nil, nil
	}
	return json.Marshal(t.answers)
}

// Volatile reports whether an answer could change by itself.
func (t *Tape) Volatile() bool { return t.volatile }

// run answers a call of e as JSON.
func (e entry) run(ctx context.Context, args []any) ([]byte, error) {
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
	key, err := canon.Encode(args)
	if err != nil {
		return nil, err
	}
	key, _ = json.Marshal(json.RawMessage(key))
	tape.volatile = tape.volatile || e.purity == volatile
	for _, a := range tape.answers {
		if a.Builtin == e.name && string(a.Args) == string(key) {
			return a.Answer, nil
		}
	}
	if tape.replaying {
		return nil, fmt.Errorf("%s: %w", e.name, ErrNotRecorded)
	}
	text, err := ask()
	if err == nil {
		tape.answers = append(tape.answers, answer{e.name, key, text})
	}
	return text, err
}
