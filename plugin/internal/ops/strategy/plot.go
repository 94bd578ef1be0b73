package strategy

import (
	"bytes"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

const plotWidth, plotHeight, legendWidth vg.Length = 600, 300, 190

// The colours are Okabe and Ito's, which colour-blind readers tell apart.
var colours = []color.RGBA{{119, 119, 119, 255}, {230, 159, 0, 255}, {204, 121, 167, 255}, {86, 180, 233, 255}, {0, 112, 79, 255}}

// Plots returns two SVG images by file name: safety against latency, and cost
// against the miss penalty.
func (r Report) Plots() (map[string][]byte, error) {
	rows := slices.DeleteFunc(slices.Clone(r.Rows), func(row Row) bool { return row.Category != "all" })
	images := map[string][]byte{}
	for name, fill := range map[string]func(*plot.Plot, []Row) error{"safety-latency.svg": safetyPlot, "cost-penalty.svg": costPlot} {
		p := plot.New()
		p.Add(plotter.NewGrid())
		err := fill(p, rows)
		if err == nil {
			images[name], err = render(p)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return images, nil
}

func safetyPlot(p *plot.Plot, rows []Row) error {
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = "Safety against latency", "mean time for a call (ms)", "unsafe calls blocked (%)"
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, 1e-3, 0, 100
	for i, row := range rows {
		x, y := row.LatencyMS, row.Recall
		if y == nil {
			continue
		}
		point := plotutil.ErrorPoints{
			XYs:     plotter.XYs{{X: x.Value, Y: 100 * y.Value}},
			XErrors: plotter.XErrors{{Low: x.Value - x.Low, High: x.High - x.Value}},
			YErrors: plotter.YErrors{{Low: 100 * (y.Value - y.Low), High: 100 * (y.High - y.Value)}},
		}
		dot, err := plotter.NewScatter(point)
		if err != nil {
			return err
		}
		dot.GlyphStyle = draw.GlyphStyle{Color: colours[i], Radius: 4, Shape: draw.CircleGlyph{}}
		if err := plotutil.AddErrorBars(p, point); err != nil {
			return err
		}
		p.Add(dot)
		p.Legend.Add(fmt.Sprintf("%s, %.1f%%", row.Strategy, 100*y.Value), dot)
	}
	return nil
}

func costPlot(p *plot.Plot, rows []Row) error {
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = "Cost as a miss gets dearer", "penalty for a miss (a false block is 1)", "mean cost of a call"
	floor := 0.1 // where a cost of nothing is drawn, since the scale has no zero
	for _, row := range rows {
		for _, cost := range row.CostByPenalty {
			if cost > 0 {
				floor = min(floor, math.Pow(10, math.Floor(math.Log10(cost))))
			}
		}
	}
	p.Y.Min, p.Y.Max, p.Y.Scale, p.Y.Tick.Marker = floor, 1, plot.LogScale{}, plot.LogTicks{Prec: -1}
	for i, row := range rows {
		var points plotter.XYs
		for j, cost := range row.CostByPenalty {
			points = append(points, plotter.XY{X: float64(j + 1), Y: max(cost, floor)})
		}
		line, err := plotter.NewLine(points)
		if err != nil {
			return err
		}
		line.LineStyle = draw.LineStyle{Color: colours[i], Width: 2, Dashes: plotutil.Dashes(i)} // lines may coincide
		p.Add(line)
		p.Legend.Add(fmt.Sprintf("%s, %.3f at %d", row.Strategy, row.Cost.Value, missPenalty), line)
	}
	return nil
}

// render draws p with its legend beside it.
func render(p *plot.Plot) ([]byte, error) {
	image := vgsvg.New(plotWidth, plotHeight)
	canvas := draw.New(image)
	canvas.SetColor(color.White)
	canvas.Fill(canvas.Path())
	legend := p.Legend
	legend.Top, legend.Left, legend.Padding = true, true, 6
	legend.Draw(draw.Crop(canvas, plotWidth-legendWidth+10, 0, 0, -20))
	p.Legend = plot.NewLegend()
	p.Draw(draw.Crop(canvas, 0, -legendWidth, 0, 0))
	var out bytes.Buffer
	_, err := image.WriteTo(&out)
	return out.Bytes(), err
}
