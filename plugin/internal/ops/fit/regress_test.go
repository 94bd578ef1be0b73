package fit

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestTheFitFindsTheWeightsOfEachFactor(t *testing.T) {
	random, set := rand.New(rand.NewPCG(1, 2)), &Set{Source: "made"}
	logistic := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	var samples []sample
	good := 0.0
	for range 4000 {
		facts := map[string]float64{"score": random.Float64(), "unseen": -float64(random.IntN(3) / 2), "noise": random.Float64()}
		p := logistic(-1+4*facts["score"]-2*facts["noise"]) * logistic(3+4*facts["unseen"])
		if samples = append(samples, sample{set: set, good: random.Float64() < p, facts: facts}); samples[len(samples)-1].good {
			good++
		}
	}
	m := model{factors: map[string][]string{"action": {"score", "noise"}, "values": {"unseen"}}, goodOdds: good / (4000 - good)}
	w := regress(samples, m, "")
	if w["action"]["score"] < 2.5 || w["action"]["score"] > 5 || w["values"]["unseen"] < 2 || w["action"]["noise"] != 0 {
		t.Errorf("got %v; a fact that points the wrong way must weigh nothing", w)
	}
	if _, kept := regress(samples, m, "unseen")["values"]["unseen"]; kept {
		t.Error("a fact that was left out has a weight")
	}
}

func TestAFitNeverSeesTheSourceThatItScores(t *testing.T) {
	var study Study
	for source, sign := range map[string]float64{"a": 1, "b": -1} {
		set := &Set{Source: source, DropArguments: true}
		for i := range 200 {
			study.samples = append(study.samples, sample{set: set, good: i%2 == 0, facts: map[string]float64{"score": sign * float64(1-i%2)}})
		}
	}
	if a, b := study.Fit("a")["fit"]["score"], study.Fit("b")["fit"]["score"]; a != 0 || b < 3 {
		t.Errorf("the score weighs %v without the source that it helps, and %v without the other", a, b)
	}
}
