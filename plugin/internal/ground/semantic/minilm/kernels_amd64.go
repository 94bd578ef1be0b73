//go:build !purego

package minilm

import "golang.org/x/sys/cpu"

// supported lists the kernels that this processor runs, fastest first.
func supported() []kernels {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return []kernels{portable}
	case !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512VNNI:
		return []kernels{avx2, portable}
	default:
		return []kernels{avx512, avx2, portable}
	}
}

// The two sets do the same operations in the same order, so their results are
// equal to the bit. Only the products gain enough from wider registers to be
// written twice.
var (
	avx2 = kernels{
		name: "avx2", linear: narrowLinear(dot{4, 16, dot4x16}, dot{8, 8, dot8x8}), narrow: narrowWeights, tile: tileByQuarters,
		softmax: softmaxAVX2, addNorm: addNormAVX2, gelu: geluAVX2,
	}
	avx512 = kernels{
		name: "avx512", linear: narrowLinear(dot{8, 32, dot8x32}, dot{8, 16, dot8x16}), narrow: narrowWeights, tile: tileAVX512,
		softmax: softmaxAVX2, addNorm: addNormAVX2, gelu: geluAVX2,
	}
)

func tileAVX512(out []float32, stride int, a matrix, panel, bias []float32, used int) {
	checkTile(out, stride, a, panel, bias)
	if used <= lanes/2 {
		tile8x16(&out[0], stride, &a.data[0], a.down, a.across, &panel[0], len(panel)/lanes, &bias[0])
	} else {
		tile8x32(&out[0], stride, &a.data[0], a.down, a.across, &panel[0], len(panel)/lanes, &bias[0])
	}
}

func softmaxAVX2(panel []float32, owners, askers []int32) {
	_, _ = panel[len(owners)*lanes-1], askers[lanes-1]
	for lane := 0; lane < lanes; lane += 8 {
		softmax8(&panel[lane], &owners[0], len(owners), &askers[lane], scoreScale)
	}
}

func addNormAVX2(panel, update []float32, norm affine) {
	_, _, _, _ = panel[Width*lanes-1], update[Width*lanes-1], norm.weight[Width-1], norm.bias[Width-1]
	for lane := 0; lane < lanes; lane += 8 {
		addNorm8(&panel[lane], &update[lane], &norm.weight[0], &norm.bias[0], Width, normEpsilon)
	}
}

func geluAVX2(panel []float32) { gelu8(&panel[0], len(panel)/8) }

//go:noescape
func tile8x32(out *float32, stride int, a *float32, down, across int, panel *float32, rows int, bias *float32)

//go:noescape
func tile8x16(out *float32, stride int, a *float32, down, across int, panel *float32, rows int, bias *float32)

//go:noescape
func softmax8(panel *float32, owners *int32, rows int, askers *int32, scale float32)

//go:noescape
func addNorm8(panel, update, gain, offset *float32, rows int, epsilon float32)

//go:noescape
func gelu8(values *float32, groups int)
