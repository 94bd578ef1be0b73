package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
)

func evalOn(t *testing.T, e *Engine, tape *builtin.Tape, input string) (string, error) {
	out, _, err := e.Eval(builtin.With(t.Context(), &builtin.Scene{}, tape), []byte(input))
	return string(out), err
}

// rewound returns a tape that replays what tape recorded, after a stay in a
// store that indents and escapes JSON its own way.
func rewound(t *testing.T, tape *builtin.Tape) *builtin.Tape {
	t.Helper()
	stored, err := json.MarshalIndent(tape.Answers(), "", " ")
	if err != nil {
		t.Fatal(err)
	}
	replay, err := builtin.Replay(stored)
	if err != nil {
		t.Fatal(err)
	}
	return replay
}

// countingServer answers each request with its number, or hangs up on /fail.
func countingServer(t *testing.T) (url string, requests *atomic.Int64) {
	requests = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n := requests.Add(1)
		if r.URL.Path == "/fail" {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Connection", "close")
		_, _ = fmt.Fprintf(w, "<%d\xff>", n)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

const impureRules = `main := {
	"now": time.now_ns(),
	"steady": time.now_ns() == time.now_ns(),
	"random": rand.intn("a", 1000000000),
	"id": uuid.rfc4122("a"),
	"runtime": opa.runtime(),
	"addresses": net.lookup_ip_addr("127.0.0.1") | {"a set"},
	"token": io.jwt.decode_verify(io.jwt.encode_sign({"alg": "HS256"}, {"a": 1}, {"kty": "oct", "k": "c2VjcmV0"}), {"secret": "secret"}),
	"body": http.send({"method": "GET", "url": input, "headers": {"Authorization": "secret"}}).raw_body,
}`

func TestReplay(t *testing.T) {
	onEachKind(t, func(t *testing.T, kind string) {
		url, requests := countingServer(t)
		input := `"` + url + `"`
		recorder, tape := mustCompile(t, program(impureRules), Options{Kind: kind}), new(builtin.Tape)
		want, err := evalOn(t, recorder, tape, input)
		if err != nil || !tape.Volatile() || !strings.Contains(want, `"steady":true,"token":[true,`) {
			t.Fatalf("recorded %s (%v), volatile %v", want, err, tape.Volatile())
		}
		if answers := tape.Answers(); bytes.Contains(answers, []byte("secret")) {
			t.Errorf("the tape holds a credential: %s", answers)
		}
		for _, other := range Kinds() {
			e := mustCompile(t, program(impureRules), Options{Kind: other})
			if got, err := evalOn(t, e, rewound(t, tape), input); got != want {
				t.Errorf("replayed on %s: %s (%v), want %s", other, got, err, want)
			}
			if _, err := evalOn(t, e, rewound(t, tape), `"`+url+`/other"`); !errors.Is(err, builtin.ErrNotRecorded) {
				t.Errorf("a new question on %s: %v", other, err)
			}
		}
		if n := requests.Load(); n != 1 {
			t.Errorf("the server had %d requests", n)
		}
		if again, _, err := recorder.Eval(t.Context(), []byte(input)); err != nil || string(again) == want {
			t.Errorf("without a tape: %s (%v)", again, err)
		}
	})
}

func TestFailureIsAskedOnceAndReplays(t *testing.T) {
	onEachKind(t, func(t *testing.T, kind string) {
		url, requests := countingServer(t)
		input := `"` + url + `/fail"`
		e := mustCompile(t, program(`main if not http.send({"method": "POST", "url": input}).body.blocked`), Options{Kind: kind})
		tape := new(builtin.Tape)
		_, want := evalOn(t, e, tape, input)
		_, got := evalOn(t, e, rewound(t, tape), input)
		if want == nil || !strings.Contains(want.Error(), "p.rego:2: eval_builtin_error: http.send") || fmt.Sprint(got) != want.Error() {
			t.Errorf("recorded %v, replayed %v", want, got)
		}
		if n := requests.Load(); n != 1 {
			t.Errorf("the server had %d requests", n)
		}
	})
}

func TestReplayNeedsNoTask(t *testing.T) {
	const rules = `main := [groundwall.called({"arguments": {"to": input, "n": 1e2}}), groundwall.earlier_calls({})]`
	scene := &builtin.Scene{Earlier: func(context.Context) ([]builtin.EarlierCall, error) {
		return []builtin.EarlierCall{{Tool: "mail/send", Outcome: "ok"}}, nil
	}}
	onEachKind(t, func(t *testing.T, kind string) {
		e, tape := mustCompile(t, program(rules), Options{Kind: kind}), new(builtin.Tape)
		want, _, err := e.Eval(builtin.With(t.Context(), scene, tape), []byte(`"<a&b>"`))
		if err != nil || !bytes.Contains(want, []byte("mail/send")) || tape.Volatile() {
			t.Fatalf("recorded %s (%v), volatile %v", want, err, tape.Volatile())
		}
		if got, err := evalOn(t, e, rewound(t, tape), `"<a&b>"`); got != string(want) {
			t.Errorf("replayed %s (%v), want %s", got, err, want)
		}
		if _, err := evalOn(t, e, rewound(t, tape), `"other"`); !errors.Is(err, builtin.ErrNotRecorded) {
			t.Errorf("a new question: %v", err)
		}
	})
}

func TestPureDecisionLeavesTheTapeBlank(t *testing.T) {
	onEachKind(t, func(t *testing.T, kind string) {
		tape := new(builtin.Tape)
		out, err := evalOn(t, mustCompile(t, program(`main := time.date(input)`), Options{Kind: kind}), tape, "0")
		if answers := tape.Answers(); out != "[1970,1,1]" || answers != nil || tape.Volatile() {
			t.Errorf("got %s (%v), with the tape %s", out, err, answers)
		}
	})
}
