//go:build !(amd64 || arm64) || purego

package minilm

// supported lists the kernels that this processor runs, fastest first.
func supported() []kernels { return []kernels{portable} }
