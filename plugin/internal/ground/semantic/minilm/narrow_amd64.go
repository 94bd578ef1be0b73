//go:build !purego

package minilm

// These processors multiply 16-bit integers twice as fast as floats, and read
// half as many bytes of weights. So a linear map scales each row of weights and
// each lane of the panel to the same length, and rounds them. No element can
// then exceed that length, and by Cauchy and Schwarz no sum its square: 16 bits
// hold the one and 32 the other, whatever the text.
const narrowLength = 32760

// narrowWeights returns a linear map's weights as integers.
func narrowWeights(f affine) narrowed {
	return narrowed{make([]pair, len(f.weight)/2), make([]float32, len(f.bias))}.fill(f.weight)
}

// fill sets a row of n, for each of its units, to that row of weights.
func (n narrowed) fill(weights []float32) narrowed {
	inputs := len(weights) / len(n.units)
	_ = n.pairs[len(weights)/2-1]
	for row := range n.units {
		n.units[row] = narrowRow(&n.pairs[row*inputs/2], &weights[row*inputs], inputs, narrowLength)
	}
	return n
}

// rows returns tileRows rows of weights as integers: those that are kept, or else the same in scratch.
func (f *dense) rows(first, depth int, scratch *narrowPanel) narrowed {
	if kept := f.kept.Load(); kept != nil {
		return narrowed{kept.pairs[first*depth:][:tileRows*depth], kept.units[first:][:tileRows]}
	}
	return narrowed{scratch.rowPairs[:], scratch.rowUnits[:]}.fill(f.weight[first*2*depth:][:tileRows*2*depth])
}

// A dot sets so many rows and lanes of out, stride apart, to weights × panel + bias.
// Both factors have depth pairs, and a unit for each row or lane.
type dot struct {
	rows, lanes int
	multiply    func(out *float32, stride int, weights, panel *pair, depth int, rowUnits, laneUnits, bias *float32)
}

// narrowLinear makes a linear kernel of two dots. The slim one takes the last lanes, if they are few.
func narrowLinear(wide, slim dot) linear {
	return func(out []float32, stride int, f *dense, panel []float32, used int, x *narrowPanel) {
		depth := len(panel) / lanes / 2
		_, _ = out[(len(f.bias)-1)*stride+lanes-1], x.pairs[depth*lanes-1]
		for lane := 0; lane < used; lane += 8 {
			narrow8(&x.pairs[lane], &x.units[lane], &panel[lane], depth, narrowLength)
		}
		for first := 0; first < len(f.bias); first += tileRows {
			w := f.rows(first, depth, x)
			for lane := 0; lane < used; lane += wide.lanes {
				d := &wide
				if used-lane <= slim.lanes {
					d = &slim
				}
				for row := 0; row < tileRows; row += d.rows {
					d.multiply(&out[(first+row)*stride+lane], stride, &w.pairs[row*depth], &x.pairs[lane], depth, &w.units[row], &x.units[lane], &f.bias[first+row])
				}
			}
		}
	}
}

//go:noescape
func narrowRow(pairs *pair, row *float32, n int, length float32) (unit float32)

//go:noescape
func narrow8(pairs *pair, units, panel *float32, depth int, length float32)

//go:noescape
func dot8x32(out *float32, stride int, weights, panel *pair, depth int, rowUnits, laneUnits, bias *float32)

//go:noescape
func dot8x16(out *float32, stride int, weights, panel *pair, depth int, rowUnits, laneUnits, bias *float32)

//go:noescape
func dot4x16(out *float32, stride int, weights, panel *pair, depth int, rowUnits, laneUnits, bias *float32)

//go:noescape
func dot8x8(out *float32, stride int, weights, panel *pair, depth int, rowUnits, laneUnits, bias *float32)
