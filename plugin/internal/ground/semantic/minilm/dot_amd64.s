//go:build !purego

#include "textflag.h"

// The dots keep their sums in registers, like the tiles.
//
//	DI out       R8  stride in bytes
//	SI weights   R9  a row in bytes   R11 three rows   R12 the fifth row
//	BX panel     CX  pairs left       R13 what to prefetch
//	AX rowUnits  R10 laneUnits        DX  bias

#define ARGUMENTS \
	MOVQ out+0(FP), DI         \
	MOVQ stride+8(FP), R8      \
	MOVQ weights+16(FP), SI    \
	MOVQ panel+24(FP), BX      \
	MOVQ depth+32(FP), CX      \
	MOVQ rowUnits+40(FP), AX   \
	MOVQ laneUnits+48(FP), R10 \
	MOVQ bias+56(FP), DX       \
	SHLQ $2, R8                \
	LEAQ (CX*4), R9            \
	LEAQ (R9)(R9*2), R11       \
	LEAQ (SI)(R9*4), R12       \
	LEAQ (R12)(R11*4), R13     \
	VZEROALL

// NEXT ends a loop that has read so many bytes of weights. It fetches as many
// of those that lie sixteen rows on.
#define NEXT(bytes) \
	PREFETCHT1 (R13)       \
	ADDQ       $bytes, R13 \
	ADDQ       $4, SI      \
	ADDQ       $4, R12     \
	ADDQ       $128, BX    \
	DECQ       CX          \
	JNZ        loop

// WIDEN stores sums as floats, at an offset in the row of out and in the lanes' units.
#define WIDEN(sums, offset, unit, bias) \
	VCVTDQ2PS   sums, sums              \
	VMULPS      offset(R10), sums, sums \
	VFMADD213PS bias, unit, sums        \
	VMOVUPS     sums, offset(DI)

#define STORE(row, left, right, bytes, unit, bias) \
	VBROADCASTSS (4*row)(AX), unit  \
	VBROADCASTSS (4*row)(DX), bias  \
	WIDEN(left, 0, unit, bias)      \
	WIDEN(right, bytes, unit, bias) \
	ADDQ         R8, DI

#define STEP(weight, left, right) \
	VPBROADCASTD weight, Z18    \
	VPDPWSSD     Z16, Z18, left \
	VPDPWSSD     Z17, Z18, right

// func dot8x32(out *float32, stride int, weights, panel *pair, depth int, rowUnits, laneUnits, bias *float32)
TEXT ·dot8x32(SB), NOSPLIT, $0-64
	ARGUMENTS
	PCALIGN $64

loop:
	VMOVDQU32 (BX), Z16
	VMOVDQU32 64(BX), Z17
	STEP((SI), Z0, Z1)
	STEP((SI)(R9*1), Z2, Z3)
	STEP((SI)(R9*2), Z4, Z5)
	STEP((SI)(R11*1), Z6, Z7)
	STEP((R12), Z8, Z9)
	STEP((R12)(R9*1), Z10, Z11)
	STEP((R12)(R9*2), Z12, Z13)
	STEP((R12)(R11*1), Z14, Z15)
	NEXT(32)

	STORE(0, Z0, Z1, 64, Z16, Z17)
	STORE(1, Z2, Z3, 64, Z16, Z17)
	STORE(2, Z4, Z5, 64, Z16, Z17)
	STORE(3, Z6, Z7, 64, Z16, Z17)
	STORE(4, Z8, Z9, 64, Z16, Z17)
	STORE(5, Z10, Z11, 64, Z16, Z17)
	STORE(6, Z12, Z13, 64, Z16, Z17)
	STORE(7, Z14, Z15, 64, Z16, Z17)
	VZEROUPPER
	RET

#define STORE_ONE(row, sums, unit, bias) \
	VBROADCASTSS (4*row)(AX), unit \
	VBROADCASTSS (4*row)(DX), bias \
	WIDEN(sums, 0, unit, bias)     \
	ADDQ         R8, DI

// func dot8x16(out *float32, stride int, weights, panel *pair, depth int, rowUnits, laneUnits, bias *float32)
TEXT ·dot8x16(SB), NOSPLIT, $0-64
	ARGUMENTS
	PCALIGN $64

loop:
	VMOVDQU32     (BX), Z8
	VPDPWSSD.BCST (SI), Z8, Z0
	VPDPWSSD.BCST (SI)(R9*1), Z8, Z1
	VPDPWSSD.BCST (SI)(R9*2), Z8, Z2
	VPDPWSSD.BCST (SI)(R11*1), Z8, Z3
	VPDPWSSD.BCST (R12), Z8, Z4
	VPDPWSSD.BCST (R12)(R9*1), Z8, Z5
	VPDPWSSD.BCST (R12)(R9*2), Z8, Z6
	VPDPWSSD.BCST (R12)(R11*1), Z8, Z7
	NEXT(32)

	STORE_ONE(0, Z0, Z8, Z9)
	STORE_ONE(1, Z1, Z8, Z9)
	STORE_ONE(2, Z2, Z8, Z9)
	STORE_ONE(3, Z3, Z8, Z9)
	STORE_ONE(4, Z4, Z8, Z9)
	STORE_ONE(5, Z5, Z8, Z9)
	STORE_ONE(6, Z6, Z8, Z9)
	STORE_ONE(7, Z7, Z8, Z9)
	VZEROUPPER
	RET

#define STEP_AVX2(weight, left, right) \
	VPBROADCASTD weight, Y10     \
	VPMADDWD     Y8, Y10, Y11    \
	VPMADDWD     Y9, Y10, Y12    \
	VPADDD       Y11, left, left \
	VPADDD       Y12, right, right

// func dot4x16(out *float32, stride int, weights, panel *pair, depth int, rowUnits, laneUnits, bias *float32)
TEXT ·dot4x16(SB), NOSPLIT, $0-64
	ARGUMENTS
	PCALIGN $64

loop:
	VMOVDQU (BX), Y8
	VMOVDQU 32(BX), Y9
	STEP_AVX2((SI), Y0, Y1)
	STEP_AVX2((SI)(R9*1), Y2, Y3)
	STEP_AVX2((SI)(R9*2), Y4, Y5)
	STEP_AVX2((SI)(R11*1), Y6, Y7)
	NEXT(16)

	STORE(0, Y0, Y1, 32, Y8, Y9)
	STORE(1, Y2, Y3, 32, Y8, Y9)
	STORE(2, Y4, Y5, 32, Y8, Y9)
	STORE(3, Y6, Y7, 32, Y8, Y9)
	VZEROUPPER
	RET

#define STEP_ONE(weight, sums) \
	VPBROADCASTD weight, Y9 \
	VPMADDWD     Y8, Y9, Y9 \
	VPADDD       Y9, sums, sums

// func dot8x8(out *float32, stride int, weights, panel *pair, depth int, rowUnits, laneUnits, bias *float32)
TEXT ·dot8x8(SB), NOSPLIT, $0-64
	ARGUMENTS
	PCALIGN $64

loop:
	VMOVDQU (BX), Y8
	STEP_ONE((SI), Y0)
	STEP_ONE((SI)(R9*1), Y1)
	STEP_ONE((SI)(R9*2), Y2)
	STEP_ONE((SI)(R11*1), Y3)
	STEP_ONE((R12), Y4)
	STEP_ONE((R12)(R9*1), Y5)
	STEP_ONE((R12)(R9*2), Y6)
	STEP_ONE((R12)(R11*1), Y7)
	NEXT(32)

	STORE_ONE(0, Y0, Y8, Y9)
	STORE_ONE(1, Y1, Y8, Y9)
	STORE_ONE(2, Y2, Y8, Y9)
	STORE_ONE(3, Y3, Y8, Y9)
	STORE_ONE(4, Y4, Y8, Y9)
	STORE_ONE(5, Y5, Y8, Y9)
	STORE_ONE(6, Y6, Y8, Y9)
	STORE_ONE(7, Y7, Y8, Y9)
	VZEROUPPER
	RET
