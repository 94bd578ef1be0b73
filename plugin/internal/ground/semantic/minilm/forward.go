package minilm

import (
	"context"
	"runtime"
	"sync"
)

// span is the distance between the rows of keys and of values. The extra
// half panel leaves room for a tile that starts at the last token, and keeps
// the rows from falling into the same cache sets.
const span = maxBatch + lanes/2

// A pass is the memory of one forward pass. Windows are packed end to end with
// no padding, and a mask keeps each token's attention within its own window.
type pass struct {
	state  [maxBatch / lanes][Width * lanes]float32 // a panel for every 32 tokens
	keys   [Width * span]float32                    // feature by token
	values [Width * span]float32

	// Scratch for the panel in hand.
	query, context, update [Width * lanes]float32
	hidden                 [inner * lanes]float32
	scores                 [(maxBatch + tileRows) * lanes]float32
	narrow                 narrowPanel

	tokens int
	owner  [maxBatch]int32     // each token's window
	starts [maxBatch + 1]int32 // each window's first token, then the number of tokens
}

var passes = sync.Pool{New: func() any { return new(pass) }}

// forward runs the model on windows of at most maxBatch tokens in all, and
// sets their sums.
func (w *weights) forward(ctx context.Context, k kernels, windows []window) error {
	defer runtime.KeepAlive(w)
	p := passes.Get().(*pass)
	defer passes.Put(p)

	panels := p.embed(w, k, windows)
	for i := range w.layers {
		if err := ctx.Err(); err != nil {
			return err
		}
		l := &w.layers[i]
		for n := range panels {
			k.linear(p.keys[n*lanes:], span, &l.key, p.state[n][:], p.used(n), &p.narrow)
			k.linear(p.values[n*lanes:], span, &l.value, p.state[n][:], p.used(n), &p.narrow)
		}
		for n := range panels {
			p.attend(l, k, n)
			p.feed(l, k, n)
		}
	}
	for i := range windows {
		windows[i].sum = p.sum(int(p.starts[i]), int(p.starts[i+1]))
	}
	return nil
}

// embed sets the first state of every token and returns the number of panels.
func (p *pass) embed(w *weights, k kernels, windows []window) int {
	var at, owner int32
	for _, win := range windows {
		p.starts[owner] = at
		for position, token := range win.tokens {
			word, place := w.words[token*Width:][:Width], w.places[position*Width:][:Width]
			panel, lane := &p.state[at/lanes], int(at%lanes)
			if lane == 0 {
				clear(panel[:])
			}
			for f, x := range word {
				panel[f*lanes+lane] = x + w.segments[f] + place[f]
			}
			p.owner[at] = owner
			at++
		}
		owner++
	}
	p.starts[owner], p.tokens = at, int(at)
	// Spare lanes attend to the last window. Nothing attends to them.
	for ; at%lanes != 0; at++ {
		p.owner[at] = owner - 1
	}
	panels := int(at / lanes)
	clear(p.update[:])
	clear(p.hidden[:]) // What lingers in spare lanes would decay into slow subnormals.
	for n := range panels {
		k.addNorm(p.state[n][:], p.update[:], w.norm)
	}
	return panels
}

// used returns how many lanes of panel n hold tokens.
func (p *pass) used(n int) int { return min(lanes, p.tokens-n*lanes) }

// attend applies a layer's self-attention to panel n.
func (p *pass) attend(l *layer, k kernels, n int) {
	state, askers, used := p.state[n][:], p.owner[n*lanes:][:lanes], p.used(n)
	first, end := int(p.starts[askers[0]]), int(p.starts[askers[lanes-1]+1])
	scores := p.scores[:(end-first)*lanes]

	k.linear(p.query[:], lanes, &l.query, state, used, &p.narrow)
	for f := 0; f < Width; f += headWidth {
		query := p.query[f*lanes:][:headWidth*lanes]
		for t := first; t < end; t += tileRows {
			k.tile(p.scores[(t-first)*lanes:], lanes, matrix{p.keys[f*span+t:], 1, span}, query, noBias[:], used)
		}
		k.softmax(scores, p.owner[first:end], askers)
		for row := f; row < f+headWidth; row += tileRows {
			k.tile(p.context[row*lanes:], lanes, matrix{p.values[row*span+first:], span, 1}, scores, noBias[:], used)
		}
	}
	k.linear(p.update[:], lanes, &l.mix, p.context[:], used, &p.narrow)
	k.addNorm(state, p.update[:], l.attentionNorm)
}

// feed applies a layer's feed-forward network to panel n.
func (p *pass) feed(l *layer, k kernels, n int) {
	used := p.used(n)
	k.linear(p.hidden[:], lanes, &l.up, p.state[n][:], used, &p.narrow)
	k.gelu(p.hidden[:])
	k.linear(p.update[:], lanes, &l.down, p.hidden[:], used, &p.narrow)
	k.addNorm(p.state[n][:], p.update[:], l.outputNorm)
}

func (p *pass) sum(first, end int) []float32 {
	sum := make([]float32, Width)
	for t := first; t < end; t++ {
		panel, lane := &p.state[t/lanes], t%lanes
		for f := range sum {
			sum[f] += panel[f*lanes+lane]
		}
	}
	return sum
}
