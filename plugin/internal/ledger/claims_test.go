package ledger

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

func testBudgets(t *testing.T, at place) {
	o := at(t)
	l := open(t, o)
	for i, step := range []struct {
		second  time.Duration
		key     string
		amounts []string
		window  int64
		used    string // if it is refused
	}{
		{0, "ever", []string{"0.1"}, 0, ""},
		{0, "ever", []string{"0.2"}, 0, ""},
		{1e6, "ever", []string{"1e-30"}, 0, "0.3"},
		{1e6, "ever", []string{"0.1"}, math.MaxInt64, "0.3"},
		{1e6, "ever", []string{"0"}, 0, ""},
		{0, "twice", []string{"0.2", "0.2"}, 0, "0.2"},
		{0, "twice", []string{"0.1", "0.2"}, 0, ""},
		{0, "window", []string{"0.3"}, 60, ""},
		{59, "window", []string{"0.1"}, 60, "0.3"},
		{60, "window", []string{"0.2"}, 60, ""},
		{30, "window", []string{"0.1"}, 60, "0.5"}, // a slow clock gains nothing
		{60, "window", []string{"0.1"}, 3600, "0.5"},
	} {
		d := Draft{Kind: "k", Time: noon.Add(step.second * time.Second)}
		for _, amount := range step.amounts {
			d.Claims = append(d.Claims, record.Claim{Key: step.key, Amount: amount, Limit: "0.3", Window: step.window})
		}
		_, err := l.Append(t.Context(), Change{Entries: []Draft{d}})
		if got := used(t, err); got != step.used {
			t.Errorf("step %d: used is %q, want %q", i, got, step.used)
		}
	}
	for key, want := range map[string]string{"ever": "0.3", "new": ""} {
		for range 2 {
			if got := used(t, l.Fits(t.Context(), []record.Claim{{Key: key, Amount: "0.3", Limit: "0.3"}})); got != want {
				t.Errorf("Fits(%s): used is %q, want %q", key, got, want)
			}
		}
	}
	sound(t, o)
}

func used(t *testing.T, err error) string {
	t.Helper()
	if over, is := errors.AsType[*BudgetError](err); is {
		return over.Used
	}
	ok(t, err)
	return ""
}

func testBudgetModel(t *testing.T, at place) {
	o, random := at(t), rand.New(rand.NewPCG(1, 2))
	gates := []*Ledger{open(t, o), open(t, o)}
	type grant struct{ second, amount int64 }
	granted, second, refused := map[string][]grant{}, int64(0), 0
	for i := range 300 {
		second += random.Int64N(3)
		key, amount, window := fmt.Sprint(random.IntN(3)), random.Int64N(5), 1+random.Int64N(30)
		sum, want := int64(0), ""
		for _, g := range granted[key] {
			if g.second > second-window {
				sum += g.amount
			}
		}
		if sum+amount > 10 {
			want, refused = fmt.Sprint(sum), refused+1
		} else {
			granted[key] = append(granted[key], grant{second, amount})
		}
		claims := []record.Claim{{Key: key, Amount: fmt.Sprint(amount), Limit: "10", Window: window}}
		_, err := gates[i%2].Append(t.Context(), Change{Entries: []Draft{{Kind: "k", Time: time.Unix(second+1e9, 0), Claims: claims}}})
		if got := used(t, err); got != want {
			t.Fatalf("claim %d: used is %q, want %q", i, got, want)
		}
	}
	if sound(t, o); refused < 30 || refused > 270 {
		t.Errorf("%d of 300 were refused: the test shows little", refused)
	}
}
