package minilm

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"unsafe"
)

// weights are views into the mapped file, which lives as long as they do.
type weights struct {
	words, places, segments []float32
	norm                    affine
	layers                  [depth]layer
}

type layer struct {
	query, key, value, mix, up, down dense
	attentionNorm, outputNorm        affine
}

// A dense is a linear map, with its weights as integers too once those are worth keeping.
type dense struct {
	affine
	kept atomic.Pointer[narrowed]
}

// An affine is a linear map (weight is outputs by inputs) or the gain and
// offset of a layer norm.
type affine struct{ weight, bias []float32 }

func parseWeights(file []byte) (*weights, error) {
	t, err := parseTensors(file)
	if err != nil {
		return nil, err
	}
	w := &weights{
		words:    t.floats("embeddings.word_embeddings.weight", vocabSize, Width),
		places:   t.floats("embeddings.position_embeddings.weight", positions, Width),
		segments: t.floats("embeddings.token_type_embeddings.weight", 2, Width),
		norm:     t.affine("embeddings.LayerNorm", Width),
	}
	for i := range w.layers {
		name := fmt.Sprintf("encoder.layer.%d.", i)
		w.layers[i] = layer{
			query:         dense{affine: t.affine(name+"attention.self.query", Width, Width)},
			key:           dense{affine: t.affine(name+"attention.self.key", Width, Width)},
			value:         dense{affine: t.affine(name+"attention.self.value", Width, Width)},
			mix:           dense{affine: t.affine(name+"attention.output.dense", Width, Width)},
			attentionNorm: t.affine(name+"attention.output.LayerNorm", Width),
			up:            dense{affine: t.affine(name+"intermediate.dense", inner, Width)},
			down:          dense{affine: t.affine(name+"output.dense", Width, inner)},
			outputNorm:    t.affine(name+"output.LayerNorm", Width),
		}
	}
	if t.err != nil {
		return nil, t.err
	}
	return w, nil
}

func (w *weights) linearMaps() (all []*dense) {
	for i := range w.layers {
		l := &w.layers[i]
		all = append(all, &l.key, &l.value, &l.query, &l.mix, &l.up, &l.down)
	}
	return all
}

// pageIn reads a little of every page that each pass needs, so that the first
// one does not stop for them. The sum only keeps the compiler from dropping the reads.
func (w *weights) pageIn() (sum float32) {
	defer runtime.KeepAlive(w)
	for _, f := range w.linearMaps() {
		for page := range slices.Chunk(f.weight, os.Getpagesize()/4) {
			sum += page[0]
		}
	}
	return sum
}

// narrow has each linear map keep its weights as k multiplies them, in place of the file's pages.
func (w *weights) narrow(k kernels, file []byte) {
	defer runtime.KeepAlive(w)
	if k.narrow == nil {
		return
	}
	for _, f := range w.linearMaps() {
		f.kept.Store(new(k.narrow(f.affine)))
	}
	pageOut(file)
}

// tensors is a safetensors file: the length of a JSON header in 8 bytes, the
// header, then little-endian data. It keeps the first error of its lookups.
type tensors struct {
	header map[string]struct {
		Type    string `json:"dtype"`
		Shape   []int  `json:"shape"`
		Offsets [2]int `json:"data_offsets"`
	}
	data []byte
	err  error
}

func parseTensors(file []byte) (*tensors, error) {
	if binary.NativeEndian.Uint16([]byte{1, 0}) != 1 {
		return nil, errors.New("the built-in encoder needs a little-endian processor")
	}
	if len(file) < 8 {
		return nil, errors.New("not a safetensors file")
	}
	size, rest := binary.LittleEndian.Uint64(file), file[8:]
	if size > uint64(len(rest)) {
		return nil, errors.New("not a safetensors file")
	}
	t := &tensors{data: rest[size:]}
	if err := json.Unmarshal(rest[:size], &t.header); err != nil {
		return nil, fmt.Errorf("safetensors header: %w", err)
	}
	return t, nil
}

func (t *tensors) affine(name string, shape ...int) affine {
	return affine{weight: t.floats(name+".weight", shape...), bias: t.floats(name+".bias", shape[0])}
}

func (t *tensors) floats(name string, shape ...int) []float32 {
	if t.err != nil {
		return nil
	}
	count := 1
	for _, n := range shape {
		count *= n
	}
	entry := t.header[name]
	start, end := entry.Offsets[0], entry.Offsets[1]
	if entry.Type != "F32" || !slices.Equal(entry.Shape, shape) {
		t.err = fmt.Errorf("no tensor %s of type F32 and shape %v", name, shape)
		return nil
	}
	if start < 0 || end < start || end > len(t.data) || end-start != 4*count {
		t.err = fmt.Errorf("tensor %s lies outside the file", name)
		return nil
	}
	first := unsafe.Pointer(&t.data[start]) //nolint:gosec // Bounds are checked above, alignment below.
	if uintptr(first)%4 != 0 {
		t.err = fmt.Errorf("tensor %s is not aligned", name)
		return nil
	}
	return unsafe.Slice((*float32)(first), count) //nolint:gosec // As above.
}
