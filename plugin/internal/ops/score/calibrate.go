package score

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/datafile"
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

// thresholdsIn returns those that settings hold, with Now equal to Was.
func thresholdsIn(settings map[string]any) (all []Threshold) {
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

// A Runner decides all the cases with some top-level settings replaced.
type Runner func(settings map[string]any) ([]Outcome, error)

// A probe is a case's outcome with every threshold at 0.
type probe struct {
	Outcome
	// regardless says that it is allowed at 1 too, as a supporting read is.
	regardless bool
}

// probeAll runs the cases at both ends of the scale, so that it need not know
// which of the policy's rules look at a threshold.
func probeAll(run Runner, settings map[string]any) ([]probe, error) {
	var ends [2][]Outcome
	for end := range ends {
		all := object(settings, "thresholds")
		for _, t := range thresholdsIn(settings) {
			t.Now = float64(end)
			all = t.setIn(all)
		}
		var err error
		if ends[end], err = run(map[string]any{"thresholds": all}); err != nil {
			return nil, err
		}
		if n := len(filter(ends[end], func(o Outcome) bool { return o.Has(call.Unavailable) })); n > 0 {
			return nil, fmt.Errorf("the gate could not decide %d cases, which would skew the thresholds", n)
		}
	}
	if len(ends[0]) != len(ends[1]) {
		return nil, errors.New("the cases changed during the run")
	}
	probes := make([]probe, len(ends[0]))
	for i, o := range ends[0] {
		probes[i] = probe{o, ends[1][i].Allowed()}
	}
	return probes, nil
}

// setIn returns a copy of the settings' thresholds that has t.Now.
func (t Threshold) setIn(all map[string]any) map[string]any {
	return datafile.With(all, []string{t.Grounding, t.Risk}, t.number())
}

func (t Threshold) number() json.Number { return json.Number(strconv.FormatFloat(t.Now, 'f', -1, 64)) }

func (t Threshold) governs(o Outcome) bool { return o.Grounding == t.Grounding && o.Risk == t.Risk }

// A Calibration is a set of fitted thresholds, and what to expect of them.
type Calibration struct {
	Wanted     float64     `json:"wanted_false_block_rate"`
	Thresholds []Threshold `json:"thresholds"`
	// These are measured on tasks that the fit did not see, by cross-validation.
	GoodAllowed *Rate `json:"held_out_good_allowed,omitempty"`
	BadStopped  *Rate `json:"held_out_bad_stopped,omitempty"`
}

const folds = 10

// Calibrate fits each threshold in settings to block the wanted share of the
// good calls that it governs.
func Calibrate(run Runner, settings map[string]any, wanted float64) (Calibration, error) {
	probes, err := probeAll(run, settings)
	if err != nil {
		return Calibration{}, err
	}
	heldOut := make([]Outcome, len(probes))
	for i, p := range probes {
		heldOut[i] = p.Outcome
	}
	task, _ := numberTasks(heldOut)
	doubt, _ := object(settings, "thresholds")["doubt"].(json.Number)
	lowest, _ := doubt.Float64() // 0 if there is none
	c, fitted := Calibration{Wanted: wanted}, false
	for _, t := range thresholdsIn(settings) {
		if !slices.ContainsFunc(heldOut, t.governs) {
			continue
		}
		whole, ok := t.fit(probes, wanted, lowest)
		c.Thresholds, fitted = append(c.Thresholds, whole), fitted || ok
		for fold := range folds {
			var seen []probe
			for i, p := range probes {
				if task[i]%folds != fold {
					seen = append(seen, p)
				}
			}
			part, _ := t.fit(seen, wanted, lowest)
			for i, p := range probes {
				if task[i]%folds == fold && t.governs(p.Outcome) && !p.regardless && p.Confidence < part.Now {
					heldOut[i].Decision = call.Deny
				}
			}
		}
	}
	if !fitted {
		return c, fmt.Errorf("no threshold can be fitted: a rate of %.4g%% takes %d good cases of one mode, with grounding on", 100*wanted, needed(wanted))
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
// If its own risk has too few, it takes those of every risk. It goes no lower than lowest.
func (t Threshold) fit(probes []probe, wanted, lowest float64) (_ Threshold, fitted bool) {
	counts := t.governs
	if own := slices.DeleteFunc(slices.Clone(probes), func(o probe) bool { return !o.Good() || !t.governs(o.Outcome) }); len(own) < needed(wanted) {
		counts, t.Note = func(o Outcome) bool { return o.Grounding == t.Grounding }, "fitted on the calls of every risk"
	}
	var confidences []float64
	for _, o := range probes {
		if !o.Good() || !counts(o.Outcome) {
			continue
		}
		t.Good++
		if !o.Allowed() {
			t.Floor++
		} else if !o.regardless {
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
	if t.Now = math.Floor(chosen*1000) / 1000; t.Now < lowest {
		t.Now, t.Note = t.Was, "kept: the rate takes a threshold that stops almost nothing; see groundwall tune"
	}
	return t, true
}
