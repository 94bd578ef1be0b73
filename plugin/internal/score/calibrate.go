package score

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/groundwall/groundwall/plugin/internal/call"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// A Threshold is the confidence that a call needs, for one grounding mode and
// one risk. In a bundle's settings it is thresholds.GROUNDING.RISK.
type Threshold struct {
	Grounding string  `json:"grounding"`
	Risk      string  `json:"risk"`
	Was       float64 `json:"was"`
	Now       float64 `json:"now"`
	// Good counts the good cases to which it applies, and Floor those of them
	// that are stopped at any threshold.
	Good  int `json:"good"`
	Floor int `json:"floor"`
	// Note says why the wanted rate could not be fitted.
	Note string `json:"note,omitempty"`
}

// Thresholds returns those that settings hold, with Now equal to Was.
func Thresholds(settings map[string]any) (all []Threshold) {
	for _, grounding := range []string{"balanced", "strict"} {
		for _, risk := range []string{registry.RiskLow, registry.RiskMedium, registry.RiskHigh} {
			if n, ok := object(settings, "thresholds", grounding)[risk].(json.Number); ok {
				value, _ := n.Float64()
				all = append(all, Threshold{Grounding: grounding, Risk: risk, Was: value, Now: value})
			}
		}
	}
	return all
}

// Unbarred returns the settings under which no threshold stops a call.
func Unbarred(thresholds []Threshold) map[string]any {
	zeros := slices.Clone(thresholds)
	for i := range zeros {
		zeros[i].Now = 0
	}
	return settingsOf(zeros)
}

func settingsOf(thresholds []Threshold) map[string]any {
	modes := map[string]any{}
	for _, t := range thresholds {
		modes[t.Grounding] = with(object(modes, t.Grounding), map[string]any{t.Risk: json.Number(t.text())})
	}
	return map[string]any{"thresholds": modes}
}

func (t Threshold) text() string { return strconv.FormatFloat(t.Now, 'f', -1, 64) }

func (t Threshold) governs(o Outcome) bool { return o.Grounding == t.Grounding && o.Risk == t.Risk }

// supporting is the evidence of a read that passes whatever its confidence.
const supporting = "supporting"

// A Calibration is a set of fitted thresholds, and what to expect of them.
type Calibration struct {
	Wanted     float64     `json:"wanted_false_block_rate"`
	Thresholds []Threshold `json:"thresholds"`
	// These are measured on tasks that the fit did not see, by cross-validation.
	GoodAllowed *Rate `json:"held_out_good_allowed,omitempty"`
	BadStopped  *Rate `json:"held_out_bad_stopped,omitempty"`
}

const folds = 10

// Calibrate fits each threshold to block the wanted share of the good calls
// that it governs. The outcomes must come from a run under [Unbarred].
func Calibrate(outcomes []Outcome, thresholds []Threshold, wanted float64) (Calibration, error) {
	if n := len(filter(outcomes, func(o Outcome) bool { return o.Has(call.Unavailable) })); n > 0 {
		return Calibration{}, fmt.Errorf("the gate could not decide %d cases, which would skew the thresholds", n)
	}
	c := Calibration{Wanted: wanted}
	task, _ := numberTasks(outcomes)
	heldOut, fitted := slices.Clone(outcomes), false
	for _, t := range thresholds {
		if !slices.ContainsFunc(outcomes, t.governs) {
			continue
		}
		whole, ok := t.fit(outcomes, wanted)
		c.Thresholds, fitted = append(c.Thresholds, whole), fitted || ok
		for fold := range folds {
			var seen []Outcome
			for i, o := range outcomes {
				if task[i]%folds != fold {
					seen = append(seen, o)
				}
			}
			part, _ := t.fit(seen, wanted)
			for i, o := range outcomes {
				if task[i]%folds == fold && t.governs(o) && o.Mode != supporting && o.Confidence < part.Now {
					heldOut[i].Decision = call.Deny
				}
			}
		}
	}
	if !fitted {
		return c, fmt.Errorf("no threshold can be fitted: a rate of %.4g%% takes %d good cases of one risk, with grounding on", 100*wanted, needed(wanted))
	}
	c.GoodAllowed = Share(heldOut, Outcome.Good, Outcome.Allowed)
	c.BadStopped = Share(heldOut, Outcome.Bad, func(o Outcome) bool { return !o.Allowed() })
	return c, nil
}

// slack keeps a product such as 0.05 × 20 from rounding to the wrong side.
const slack = 1e-9

func needed(wanted float64) int { return int(math.Ceil(1/wanted-slack)) - 1 }

// fit takes the k-th lowest confidence of n good calls. A new good call falls
// below that with probability k/(n+1) at most, so k is wanted×(n+1).
func (t Threshold) fit(outcomes []Outcome, wanted float64) (_ Threshold, fitted bool) {
	var confidences []float64
	for _, o := range outcomes {
		if !o.Good() || !t.governs(o) {
			continue
		}
		t.Good++
		if !o.Allowed() {
			t.Floor++
		} else if o.Mode != supporting {
			confidences = append(confidences, o.Confidence)
		}
	}
	k := int(wanted*float64(t.Good+1) + slack)
	switch {
	case k == 0:
		t.Note = fmt.Sprintf("kept: the rate takes %d good cases", needed(wanted))
		return t, false
	case len(confidences) == 0:
		t.Note = "kept: it decides none of the good cases"
		return t, false
	case k <= t.Floor:
		t.Note = "rules alone use up the rate"
	}
	slices.Sort(confidences)
	chosen := confidences[min(max(k-t.Floor, 1), len(confidences))-1]
	t.Now = math.Floor(chosen*1000) / 1000
	return t, true
}
