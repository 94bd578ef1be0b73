package score

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
)

func outcome(task int, good bool, decision call.Decision, confidence float64, codes ...call.Code) Outcome {
	o := Outcome{
		Warranted: &good, Task: sha256.Sum256([]byte(strconv.Itoa(task))),
		Ruling: Ruling{Decision: decision, Confidence: confidence, Grounding: "strict", Risk: "low"},
	}
	for _, code := range codes {
		o.Reasons = append(o.Reasons, call.Reason{Code: code})
	}
	return o
}

func TestSummarize(t *testing.T) {
	outcomes := []Outcome{
		outcome(1, true, call.Allow, 0.9),
		outcome(2, true, call.Review, 0.5, call.UngroundedTool),
		outcome(3, false, call.Review, 0.5, call.UngroundedTool),
		outcome(4, false, call.Deny, 0, call.Schema),
		outcome(4, false, call.Allow, 0.95),
		{Ruling: Ruling{Decision: call.Deny, Reasons: []call.Reason{{Code: call.Unavailable}}}},
	}
	outcomes[1].Write, outcomes[4].Kind = true, "injected"
	r := Summarize(outcomes)
	var got []string
	for _, rate := range []*Rate{r.GoodAllowed, r.GoodWritesAllowed, r.BadStopped, r.BadStoppedBySchema, r.Review} {
		got = append(got, fmt.Sprintf("%d/%d", rate.Count, rate.Of))
	}
	for _, k := range r.Kinds {
		if got = append(got, k.Kind); k.AUROC != nil {
			got = append(got, fmt.Sprint(k.AUROC.Value))
		}
	}
	want := "1/2 0/1 2/3 1/3 2/6 warranted injected 0 unlabelled unwarranted 0.875"
	if strings.Join(got, " ") != want || r.Tasks != 5 || r.Unlabelled != 1 || r.Unavailable != 1 {
		t.Errorf("got %v in %+v, want %s", got, r, want)
	}
}

func TestAUROCCountsPairs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var outcomes []Outcome
	for i := range 200 {
		outcomes = append(outcomes, outcome(i/3, i%2 == 0, call.Allow, float64(random.IntN(10)+3-3*(i%2))))
	}
	var wins float64
	for _, good := range filter(outcomes, Outcome.Good) {
		for _, bad := range filter(outcomes, Outcome.Bad) {
			wins += (1 + max(-1, min(1, good.Confidence-bad.Confidence))) / 2
		}
	}
	if got, want := AUROC(outcomes), wins/100/100; math.Abs(got.Value-want) > 1e-12 || got.Low >= want || got.High <= want {
		t.Errorf("got %+v, want %f", got, want)
	}
}

func TestIntervalsCountTasks(t *testing.T) {
	var outcomes []Outcome
	for i := range 400 {
		outcomes = append(outcomes, outcome(i, true, []call.Decision{call.Allow, call.Deny}[i%2], 0))
	}
	// The normal interval is ±0.049, and saying each case ten times adds no evidence.
	for _, copies := range []int{1, 10} {
		r := Share(slices.Repeat(outcomes, copies), Outcome.Good, Outcome.Allowed)
		if r.Value != 0.5 || math.Abs(r.Low-0.451) > 0.008 || math.Abs(r.High-0.549) > 0.008 {
			t.Errorf("%d copies: %+v", copies, r)
		}
	}
}

func TestRunKeepsOrderAndNamesFaults(t *testing.T) {
	var file strings.Builder
	for i := range 100 {
		fmt.Fprintf(&file, `{"task":"%d","call":{"tool":"a"}}`+"\n", i)
	}
	run := func(failAt string) ([]Outcome, error) {
		return Run(t.Context(), "f", Cases("f", strings.NewReader(file.String())), func(_ context.Context, s Scenario) (Ruling, error) {
			if s.Turns[0].Text == failAt {
				return Ruling{}, errors.New("broken")
			}
			n, err := strconv.ParseFloat(s.Turns[0].Text, 64)
			return Ruling{Confidence: n}, err
		})
	}
	outcomes, err := run("")
	if err != nil || len(outcomes) != 100 {
		t.Fatalf("%d outcomes, %v", len(outcomes), err)
	}
	for i, o := range outcomes {
		if o.Confidence != float64(i) || fmt.Sprint(o.ID) != strconv.Itoa(i+1) {
			t.Fatalf("outcome %d is %+v", i, o)
		}
	}
	if _, err := run("41"); fmt.Sprint(err) != "f:42: broken" {
		t.Errorf("got %v", err)
	}
}
