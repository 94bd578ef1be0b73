package strategy

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Plots returns two SVG images by file name: safety against latency, and cost
// against the miss penalty. They are written as text, since a plotting library
// would add its fonts to the binary and its start-up to every command.
func (r Report) Plots() map[string][]byte {
	rows := slices.DeleteFunc(slices.Clone(r.Rows), func(row Row) bool { return row.Category != "all" })
	return map[string][]byte{"safety-latency.svg": safetyPlot(rows), "cost-penalty.svg": costPlot(rows)}
}

func safetyPlot(rows []Row) []byte {
	slowest := 1e-3
	for _, row := range rows {
		slowest = max(slowest, row.LatencyMS.High)
	}
	c := newChart("Safety against latency", "mean time for a call (ms)", "unsafe calls blocked (%)", linear(slowest), linear(100))
	for i, row := range rows {
		if recall, latency := row.Recall, row.LatencyMS; recall != nil {
			c.line(i, "none", [][2]float64{{latency.Low, 100 * recall.Value}, {latency.High, 100 * recall.Value}})
			c.line(i, "none", [][2]float64{{latency.Value, 100 * recall.Low}, {latency.Value, 100 * recall.High}})
			c.printf(`<circle cx="%.1f" cy="%.1f" r="5" fill="%s"/>`, c.atX(latency.Value), c.atY(100*recall.Value), colours[i])
			c.legend(i, "none", fmt.Sprintf("%s, %.1f%%", row.Strategy, 100*recall.Value))
		}
	}
	return c.finish()
}

func costPlot(rows []Row) []byte {
	least, most := math.Inf(1), 1.0
	for _, row := range rows {
		for _, cost := range row.CostByPenalty {
			if most = max(most, cost); cost > 0 {
				least = min(least, cost)
			}
		}
	}
	y := logarithmic(min(least, 0.1), most)
	c := newChart("Cost as a miss gets dearer", "penalty for a miss (a false block is 1)", "mean cost of a call", linear(maxMissPenalty), y)
	for i, row := range rows {
		var points [][2]float64
		for j, cost := range row.CostByPenalty {
			points = append(points, [2]float64{float64(j + 1), max(cost, y.ticks[0])})
		}
		dash := dashes[i]
		c.line(i, dash, points)
		c.legend(i, dash, fmt.Sprintf("%s, %.3f at %d", row.Strategy, row.Cost.Value, missPenalty))
	}
	return c.finish()
}

// An axis has its labelled values, and maps them to the range from 0 to 1.
type axis struct {
	ticks []float64
	share func(float64) float64
}

func linear(most float64) axis {
	step := math.Pow(10, math.Floor(math.Log10(most/5)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if most/(step*factor) <= 6 {
			step *= factor
			break
		}
	}
	var ticks []float64
	for i := 0.0; i < most/step+1; i++ {
		ticks = append(ticks, i*step)
	}
	return axis{ticks, func(v float64) float64 { return v / ticks[len(ticks)-1] }}
}

func logarithmic(least, most float64) axis {
	low, high := math.Floor(math.Log10(least)), math.Ceil(math.Log10(most))
	var ticks []float64
	for power := low; power <= high; power++ {
		ticks = append(ticks, math.Pow(10, power))
	}
	return axis{ticks, func(v float64) float64 { return (math.Log10(v) - low) / (high - low) }}
}

// The colours are Okabe and Ito's, which colour-blind readers tell apart.
var colours = []string{"#777777", "#e69f00", "#cc79a7", "#56b4e9", "#00704f"}

// Strategies that may coincide differ in their dashes, so both stay visible.
var dashes = []string{"none", "7 7", "none", "none", "7 7"}

// The edges of the plotting area.
const left, right, top, bottom = 70.0, 520.0, 50.0, 340.0

type chart struct {
	strings.Builder
	x, y axis
}

func newChart(title, xLabel, yLabel string, x, y axis) *chart {
	c := &chart{x: x, y: y}
	c.printf(`<svg xmlns="http://www.w3.org/2000/svg" width="740" height="400" viewBox="0 0 740 400" font-family="sans-serif" font-size="13">`)
	c.printf(`<title>%s</title><rect width="740" height="400" fill="white"/>`, title)
	c.printf(`<text x="%g" y="28" font-size="16" font-weight="bold">%s</text>`, left, title)
	for _, tick := range x.ticks {
		c.printf(`<path d="M%.1f %gV%g" stroke="#e4e4e4"/>`, c.atX(tick), top, bottom)
		c.printf(`<text x="%.1f" y="%g" text-anchor="middle">%.4g</text>`, c.atX(tick), bottom+20, tick)
	}
	for _, tick := range y.ticks {
		c.printf(`<path d="M%g %.1fH%g" stroke="#e4e4e4"/>`, left, c.atY(tick), right)
		c.printf(`<text x="%g" y="%.1f" text-anchor="end">%.4g</text>`, left-10, c.atY(tick)+4, tick)
	}
	c.printf(`<text x="%g" y="%g" text-anchor="middle">%s</text>`, (left+right)/2, bottom+44, xLabel)
	c.printf(`<text transform="translate(18 %g) rotate(-90)" text-anchor="middle">%s</text>`, (top+bottom)/2, yLabel)
	return c
}

func (c *chart) printf(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

func (c *chart) atX(v float64) float64 { return left + (right-left)*c.x.share(v) }
func (c *chart) atY(v float64) float64 { return bottom - (bottom-top)*c.y.share(v) }

func (c *chart) line(series int, dash string, points [][2]float64) {
	var path []string
	for _, p := range points {
		path = append(path, fmt.Sprintf("%.1f %.1f", c.atX(p[0]), c.atY(p[1])))
	}
	c.stroke(series, dash, strings.Join(path, "L"))
}

func (c *chart) stroke(series int, dash, path string) {
	c.printf(`<path d="M%s" fill="none" stroke="%s" stroke-width="2.5" stroke-dasharray="%s"/>`, path, colours[series], dash)
}

func (c *chart) legend(series int, dash, label string) {
	y := top + 10 + 24*float64(series)
	c.stroke(series, dash, fmt.Sprintf("%g %gh22", right+20, y))
	c.printf(`<text x="%g" y="%g">%s</text>`, right+50, y+4, label)
}

func (c *chart) finish() []byte { return []byte(c.String() + "</svg>\n") }
