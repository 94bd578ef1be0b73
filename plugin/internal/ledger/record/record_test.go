package record

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

func TestEncodeIsMarshal(t *testing.T) {
	for _, answers := range []json.RawMessage{nil, json.RawMessage(`[{"builtin":"time.now_ns","args":"","answer":1}]`)} {
		d := &Decision{Question: Question{Ask: AskCall}, Outcome: &Outcome{Decision: call.Allow}, Salt: "salt", Answers: answers}
		want, _ := json.Marshal(d)
		if got, err := d.Encode(); err != nil || string(got) != string(want) {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	}
}

// An ejected gate may answer with anything, and is read as encoding/json reads.
func TestParseOutcomeIsUnmarshal(t *testing.T) {
	for _, text := range []string{
		`{"claims":[],"decision":"allow","evidence":{"confidence":0.8,"mode":"exact","trace":[{"end":8}]},"reasons":[]}`,
		`{"decision":"allow","claims":[{"name":"n","scope":["task",9007199254740993],"amount":0.10,"limit":"5"},null]}`,
		`{"decision":"deny","reasons":null,"evidence":{"explanation":{"terms":[1.0]}}}`,
		`{"decision":"allow","Reasons":[{"code":"BUDGET"}]}`,
		`{"decision":"allow","notes":1,"suggestions":["a"]}`,
		`{"decision":"allow","evidence":{"trace":[{"end":1.5}]}}`,
		`{"decision":1}`, `[]`, `null`,
	} {
		var want Outcome
		wantErr := canon.Unmarshal([]byte(text), &want)
		if got, err := ParseOutcome([]byte(text)); !reflect.DeepEqual(got, want) || (err == nil) != (wantErr == nil) {
			t.Errorf("%s gives %+v (%v), want %+v (%v)", text, got, err, want, wantErr)
		}
	}
}
