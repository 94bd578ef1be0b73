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
