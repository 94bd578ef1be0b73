// Package minilm runs the sentence encoder all-MiniLM-L6-v2 in-process.
//
// Start at [Open] and [Encoder.Encode]. The weights are mapped from their
// safetensors file, so only the pages in use are resident. The arithmetic is in
// kernels.go, with vector versions chosen at run time. Those of amd64 multiply
// 16-bit integers.
package minilm

import (
	"context"
	"fmt"
	"math"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Width is the number of dimensions of a vector.
const Width = 384

// The rest of the model's shape.
const (
	depth     = 6
	heads     = 12
	headWidth = Width / heads
	inner     = 4 * Width
	positions = 512
	vocabSize = 30522
)

const (
	// maxWindow is the most word pieces that the model was trained to read at
	// once, less the two that mark start and end.
	maxWindow = 256 - 2
	// maxBatch is the most tokens in one pass. A pass keeps about 5 KB for
	// each, and a cancelled caller waits for one layer of it at most.
	maxBatch = 512
	// A command that reads one request is done sooner if it converts the weights
	// as it goes. Past this many panels, a copy that is kept costs less.
	narrowAfter = 6
)

// An Encoder turns texts into vectors. It is safe for concurrent use.
type Encoder struct {
	vocabulary *vocabulary
	weights    *weights
	kernels    kernels
	panels     atomic.Int64 // that it has been given
	narrow     func()
	// These bound the passes under way, and so their memory, across callers. A
	// caller with only one pass has a lane of its own, and waits for no long text.
	short, long chan struct{}
}

// Open loads the model from its weights and vocabulary. It checks their shape,
// not their origin. The files may be closed afterwards.
func Open(safetensors *os.File, vocab []byte) (*Encoder, error) {
	v, err := parseVocabulary(string(vocab))
	if err != nil {
		return nil, err
	}
	file, release, err := mapFile(safetensors)
	if err != nil {
		return nil, fmt.Errorf("map %s: %w", safetensors.Name(), err)
	}
	w, err := parseWeights(file)
	if err != nil {
		release()
		return nil, fmt.Errorf("%s: %w", safetensors.Name(), err)
	}
	runtime.AddCleanup(w, func(release func()) { release() }, release)
	go w.pageIn()
	k, cores := supported()[0], runtime.GOMAXPROCS(0)
	return &Encoder{
		vocabulary: v, weights: w, kernels: k, narrow: sync.OnceFunc(func() { w.narrow(k, file) }),
		short: make(chan struct{}, cores), long: make(chan struct{}, cores),
	}, nil
}

// A window is a run of tokens that the model reads at once.
type window struct {
	tokens []int32
	text   int       // index of the text that it is part of
	sum    []float32 // the sum of its tokens' final states, once computed
}

// Encode returns a unit vector for each text: the mean of its tokens' states.
// A text too long for the model is read in windows, never cut. A text's vector
// does not depend on the texts that it is encoded with.
func (e *Encoder) Encode(ctx context.Context, texts []string) ([][]float32, error) {
	var windows []window
	for i, text := range texts {
		windows = appendWindows(windows, i, e.vocabulary.pieces(text))
	}
	if err := e.run(ctx, windows); err != nil {
		return nil, err
	}
	vectors := make([][]float32, len(texts))
	for _, w := range windows {
		if vectors[w.text] == nil {
			vectors[w.text] = w.sum
			continue
		}
		for i, x := range w.sum {
			vectors[w.text][i] += x
		}
	}
	for _, v := range vectors {
		if !Normalize(v) {
			return nil, fmt.Errorf("the %s kernels gave a vector without a direction", e.kernels.name)
		}
	}
	return vectors, nil
}

// appendWindows splits pieces evenly, so that no window is a mere stub.
func appendWindows(windows []window, text int, pieces []int32) []window {
	n := max(1, (len(pieces)+maxWindow-1)/maxWindow)
	for i := range n {
		part := pieces[i*len(pieces)/n : (i+1)*len(pieces)/n]
		tokens := append(make([]int32, 0, len(part)+2), startToken)
		windows = append(windows, window{tokens: append(append(tokens, part...), endToken), text: text})
	}
	return windows
}

// run fills in the windows' sums, a batch on each free core.
func (e *Encoder) run(ctx context.Context, windows []window) error {
	var group errgroup.Group
	lane := e.short
	for len(windows) > 0 && ctx.Err() == nil {
		n, tokens := 0, 0
		for ; n < len(windows) && tokens+len(windows[n].tokens) <= maxBatch; n++ {
			tokens += len(windows[n].tokens)
		}
		batch := windows[:n]
		if e.panels.Add(int64(tokens+lanes-1)/lanes) > narrowAfter {
			e.narrow()
		}
		if n < len(windows) {
			lane = e.long
		}
		select {
		case <-ctx.Done():
		case lane <- struct{}{}:
			windows = windows[n:]
			taken := lane
			group.Go(func() error {
				defer func() { <-taken }()
				return e.weights.forward(ctx, e.kernels, batch)
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// Normalize scales v to unit length. It reports false if v is zero or not finite.
func Normalize(v []float32) bool {
	var squares float64
	for _, x := range v {
		squares += float64(x) * float64(x)
	}
	if squares == 0 || math.IsNaN(squares) || math.IsInf(squares, 0) {
		return false
	}
	scale := 1 / math.Sqrt(squares)
	for i, x := range v {
		v[i] = float32(float64(x) * scale)
	}
	return true
}
