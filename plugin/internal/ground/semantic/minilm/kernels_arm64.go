//go:build !purego

package minilm

// Every arm64 processor has NEON.
var neon = kernels{name: "neon", linear: byTiles(tileByQuarters), tile: tileByQuarters, softmax: softmaxGo, addNorm: addNormGo, gelu: geluGo}

// supported lists the kernels that this processor runs, fastest first.
func supported() []kernels { return []kernels{neon, portable} }
