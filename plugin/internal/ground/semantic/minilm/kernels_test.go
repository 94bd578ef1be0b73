package minilm

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func noise(r *rand.Rand, n int, spread float64) []float32 {
	v := make([]float32, n)
	for i := range v {
		v[i] = float32(r.NormFloat64() * spread)
	}
	return v
}

// exercises each run one kernel on seeded input and return all that it may have written.
var exercises = map[string]func(k kernels, r *rand.Rand) []float32{
	"tile": func(k kernels, r *rand.Rand) []float32 {
		rows, stride := 1+r.IntN(70), lanes+r.IntN(9)
		a := matrix{noise(r, 80*80, 1), 80, 1}
		if r.IntN(2) == 0 {
			a.down, a.across = 1, 80
		}
		out := noise(r, (tileRows+1)*stride, 1)
		k.tile(out, stride, a, noise(r, rows*lanes, 1), noise(r, tileRows, 1), lanes/(1+r.IntN(2)))
		return out
	},
	"softmax": func(k kernels, r *rand.Rand) []float32 {
		owners, askers := make([]int32, 1+r.IntN(70)), make([]int32, lanes)
		for i := range owners {
			owners[i] = r.Int32N(3)
		}
		for i := range askers {
			askers[i] = owners[r.IntN(len(owners))]
		}
		panel := noise(r, (len(owners)+1)*lanes, math.Pow(10, 3*r.Float64()))
		k.softmax(panel[:len(owners)*lanes], owners, askers)
		return panel
	},
	"addNorm": func(k kernels, r *rand.Rand) []float32 {
		panel := noise(r, (Width+1)*lanes, 3)
		k.addNorm(panel[:Width*lanes], noise(r, Width*lanes, 1), affine{noise(r, Width, 1), noise(r, Width, 1)})
		return panel
	},
	"gelu": func(k kernels, r *rand.Rand) []float32 {
		panel := noise(r, 9*lanes, math.Pow(10, 3*r.Float64()-1))
		k.gelu(panel[:8*lanes])
		return panel
	},
}

// Rounding to integers errs by a share of the lengths of a row and a lane. No
// sum may overflow, even where a lane is one spike, or a row's very image.
func TestLinearMatchesPortable(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		inputs, used := []int{Width, inner}[seed%2], 1+r.IntN(lanes)
		f := &dense{affine: affine{noise(r, 2*tileRows*inputs, 1), noise(r, 2*tileRows, 1)}}
		clear(f.weight[inputs+1 : 3*inputs]) // a spike, and a row of zeros
		panel := noise(r, inputs*lanes, math.Pow(10, 4*r.Float64()-2))
		for i := range inputs {
			panel[i*lanes], panel[i*lanes+1], panel[i*lanes+2] = -f.weight[i], f.weight[inputs+i], 0
		}
		run := func(k kernels) []float32 {
			out := make([]float32, len(f.bias)*lanes)
			k.linear(out, lanes, f, panel, used, new(narrowPanel))
			return out
		}
		all := supported()
		want, fastest := run(portable), run(all[0])
		for _, k := range all[:len(all)-1] {
			if k.narrow != nil { // weights that are kept give the same bits
				f.kept.Store(new(k.narrow(f.affine)))
			}
			for i, got := range run(k) {
				row, lane := i/lanes, i%lanes
				var rowSquares, laneSquares float64
				for j, w := range f.weight[row*inputs:][:inputs] {
					rowSquares, laneSquares = rowSquares+float64(w*w), laneSquares+float64(panel[j*lanes+lane]*panel[j*lanes+lane])
				}
				if lane < used && (got != fastest[i] || !(math.Abs(float64(got-want[i])) <= 1e-6+1e-4*math.Sqrt(rowSquares*laneSquares))) {
					t.Fatalf("%s, seed %d: row %d of lane %d is %g, and %g on %s; want %g", k.name, seed, row, lane, got, fastest[i], all[0].name, want[i])
				}
			}
		}
	}
}

func TestKernelsMatchPortable(t *testing.T) {
	all := supported()
	vector := all[:len(all)-1]
	if len(vector) == 0 {
		t.Skip("this processor has no vector kernels")
	}
	for name, exercise := range exercises {
		for seed := range uint64(50) {
			run := func(k kernels) []float32 { return exercise(k, rand.New(rand.NewPCG(seed, 0))) }
			want, fastest := run(portable), run(vector[0])
			for i, got := range fastest {
				if !(math.Abs(float64(got-want[i])) <= 1e-5*(1+math.Abs(float64(want[i])))) {
					t.Fatalf("%s %s, seed %d: element %d is %g, want %g", vector[0].name, name, seed, i, got, want[i])
				}
			}
			for _, k := range vector[1:] {
				if !slices.Equal(run(k), fastest) {
					t.Fatalf("%s, seed %d: %s and %s differ", name, seed, k.name, vector[0].name)
				}
			}
		}
	}
}
