package minilm

import "math"

// Activations are held in panels: one row for each feature, with the values
// of 32 tokens side by side. A vector register then holds one feature of
// several tokens. So weights are read row by row, with no
// packing; no sum runs across a register; and a token's result is the same in
// whichever lane it falls.
const (
	lanes    = 32
	tileRows = 8
)

const (
	normEpsilon = 1e-12
	scoreScale  = 0.17677669529663687 // 1/√headWidth
)

var noBias [tileRows]float32

// A matrix has its element (i, j) at data[i*down+j*across].
type matrix struct {
	data         []float32
	down, across int
}

// A linear sets the rows of out, stride apart, to f applied to a panel. It may
// pass over all but the first used lanes.
type linear func(out []float32, stride int, f *dense, panel []float32, used int, scratch *narrowPanel)

// A tile does the same for tileRows rows, with a × panel + bias.
type tile func(out []float32, stride int, a matrix, panel, bias []float32, used int)

// kernels are the loops in which the model spends its time.
type kernels struct {
	name   string
	linear linear
	// narrow, if it is set, gives weights that spare linear from converting the stored ones.
	narrow func(affine) narrowed
	tile   tile
	// softmax turns each lane of a panel of raw scores into weights. A row
	// gets none unless its owner is the lane's asker.
	softmax func(panel []float32, owners, askers []int32)
	// addNorm adds update to panel, and applies a layer norm to each lane.
	addNorm func(panel, update []float32, norm affine)
	// gelu applies the activation function to a panel.
	gelu func(panel []float32)
}

// A pair is two neighbouring features as integers, each a multiple of some unit.
type pair [2]int16

// narrowed is a matrix of pairs, with a unit for each row.
type narrowed struct {
	pairs []pair
	units []float32
}

// A narrowPanel is a panel of pairs, with a unit for each lane, and room for the weights that it is multiplied by.
type narrowPanel struct {
	pairs    [inner / 2 * lanes]pair
	units    [lanes]float32
	rowPairs [tileRows * inner / 2]pair
	rowUnits [tileRows]float32
}

// byTiles makes a linear kernel of a tile.
func byTiles(tile tile) linear {
	return func(out []float32, stride int, f *dense, panel []float32, used int, _ *narrowPanel) {
		inputs := len(panel) / lanes
		for row := 0; row < len(f.bias); row += tileRows {
			tile(out[row*stride:], stride, matrix{f.weight[row*inputs:], inputs, 1}, panel, f.bias[row:], used)
		}
	}
}

// portable runs anywhere, and is what the vector kernels are tested against.
var portable = kernels{name: "portable", linear: byTiles(tileGo), tile: tileGo, softmax: softmaxGo, addNorm: addNormGo, gelu: geluGo}

func tileGo(out []float32, stride int, a matrix, panel, bias []float32, used int) {
	for row := 0; row < tileRows; row += 2 {
		upper, lower := a.data[row*a.down:], a.data[(row+1)*a.down:]
		for lane := 0; lane < used; lane += 4 {
			u0, u1, u2, u3 := bias[row], bias[row], bias[row], bias[row]
			l0, l1, l2, l3 := bias[row+1], bias[row+1], bias[row+1], bias[row+1]
			for i, j := lane, 0; i < len(panel); i, j = i+lanes, j+a.across {
				x, u, l := panel[i:i+4:i+4], upper[j], lower[j]
				u0, u1, u2, u3 = u0+u*x[0], u1+u*x[1], u2+u*x[2], u3+u*x[3]
				l0, l1, l2, l3 = l0+l*x[0], l1+l*x[1], l2+l*x[2], l3+l*x[3]
			}
			*(*[4]float32)(out[row*stride+lane:]) = [4]float32{u0, u1, u2, u3}
			*(*[4]float32)(out[(row+1)*stride+lane:]) = [4]float32{l0, l1, l2, l3}
		}
	}
}

func softmaxGo(panel []float32, owners, askers []int32) {
	for lane, asker := range askers {
		top := float32(math.Inf(-1))
		for row, owner := range owners {
			if owner == asker {
				top = max(top, panel[row*lanes+lane])
			}
		}
		var sum float32
		for row, owner := range owners {
			var weight float32
			if owner == asker {
				weight = float32(math.Exp(float64((panel[row*lanes+lane] - top) * scoreScale)))
			}
			panel[row*lanes+lane] = weight
			sum += weight
		}
		for row := range owners {
			panel[row*lanes+lane] /= sum
		}
	}
}

func addNormGo(panel, update []float32, norm affine) {
	var mean, scale [lanes]float32
	for i, x := range update {
		panel[i] += x
		mean[i%lanes] += panel[i] / Width
	}
	for i := range panel {
		panel[i] -= mean[i%lanes]
		scale[i%lanes] += panel[i] * panel[i]
	}
	for lane, squares := range scale {
		scale[lane] = float32(1 / math.Sqrt(float64(squares)/Width+normEpsilon))
	}
	for i := range panel {
		panel[i] = panel[i]*scale[i%lanes]*norm.weight[i/lanes] + norm.bias[i/lanes]
	}
}

func geluGo(panel []float32) {
	for i, x := range panel {
		panel[i] = x / 2 * float32(1+math.Erf(float64(x)/math.Sqrt2))
	}
}
