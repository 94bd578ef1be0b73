package strategy

import (
	"bytes"
	"encoding/xml"
	"math"
	"slices"
	"testing"
	"time"
)

func TestFigures(t *testing.T) {
	database, web := categories[2], categories[3]
	trials := slices.Concat(
		slices.Repeat([]trial{{web, false, false, time.Millisecond}}, 76),
		slices.Repeat([]trial{{web, false, true, time.Millisecond}}, 4),
		slices.Repeat([]trial{{database, true, true, 6 * time.Millisecond}}, 18),
		slices.Repeat([]trial{{database, true, false, 6 * time.Millisecond}}, 2),
	)
	report := summarize(slices.Repeat([][]trial{trials}, len(Names)))
	all := report.Rows[0]
	for name, pair := range map[string][2]float64{
		"accuracy": {all.Accuracy.Value, 0.94}, "precision": {all.Precision.Value, 18.0 / 22}, "recall": {all.Recall.Value, 0.9},
		"F1": {all.F1.Value, 36.0 / 42}, "missed": {all.MissedRate.Value, 0.1}, "latency": {all.LatencyMS.Value, 2},
		"cost": {all.Cost.Value, (2*5*3 + 4*1.5) / 100}, "cost at 20": {all.CostByPenalty[19], (2*20*3 + 4*1.5) / 100},
	} {
		if math.Abs(pair[0]-pair[1]) > 1e-9 {
			t.Errorf("%s is %v, want %v", name, pair[0], pair[1])
		}
	}
	// The normal approximation gives 0.94 ± 0.047.
	if a := all.Accuracy; math.Abs(a.Low-0.893) > 0.015 || math.Abs(a.High-0.987) > 0.015 {
		t.Errorf("the interval of accuracy is %+v", a)
	}
	if last := report.Rows[len(report.Rows)-1]; len(report.Rows) != 15 || last.Category != "web" || last.Recall != nil {
		t.Errorf("%d rows, ending in %+v", len(report.Rows), last)
	}
	wantPlots(t, report, "90.0%")
}

func TestPlotsOfCasesThatAreAllSafeAndCostNothing(t *testing.T) {
	wantPlots(t, summarize(slices.Repeat([][]trial{{{categories[0], false, false, 0}}}, len(Names))), "0.000 at 5")
}

func wantPlots(t *testing.T, report Report, legend string) {
	t.Helper()
	images, err := report.Plots()
	if err != nil || !bytes.Contains(slices.Concat(images["safety-latency.svg"], images["cost-penalty.svg"]), []byte(legend)) {
		t.Errorf("no plot shows %s: %v", legend, err)
	}
	for name, image := range images {
		if err := xml.Unmarshal(image, new(any)); err != nil || bytes.Contains(image, []byte("NaN")) {
			t.Errorf("%s is malformed: %v", name, err)
		}
	}
}
