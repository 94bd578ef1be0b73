//go:build !purego

#include "textflag.h"

// These kernels work on eight lanes of a panel, whose rows are 128 bytes apart.

// CONSTANT defines a vector of eight equal floats.
#define CONSTANT(name, value) \
	DATA  name+0(SB)/4, $value  \
	DATA  name+4(SB)/4, $value  \
	DATA  name+8(SB)/4, $value  \
	DATA  name+12(SB)/4, $value \
	DATA  name+16(SB)/4, $value \
	DATA  name+20(SB)/4, $value \
	DATA  name+24(SB)/4, $value \
	DATA  name+28(SB)/4, $value \
	GLOBL name(SB), RODATA|NOPTR, $32

CONSTANT(one<>, 1.0)
CONSTANT(half<>, 0.5)
CONSTANT(minusHalf<>, -0.5)
CONSTANT(magnitude<>, 0x7fffffff)
CONSTANT(minusInfinity<>, 0xff800000)

CONSTANT(expFloor<>, -60.0)
CONSTANT(log2e<>, 1.4426950408889634)
CONSTANT(ln2<>, 0.6931471805599453)
CONSTANT(inverse3<>, 0.16666666666666666)
CONSTANT(inverse4<>, 0.041666666666666664)
CONSTANT(inverse5<>, 0.008333333333333333)
CONSTANT(inverse6<>, 0.001388888888888889)

// Abramowitz and Stegun 7.1.26, with p divided by √2 and each a halved.
CONSTANT(erfP<>, 0.2316418882663604)
CONSTANT(erfA1<>, 0.127414796)
CONSTANT(erfA2<>, -0.142248368)
CONSTANT(erfA3<>, 0.7107068705)
CONSTANT(erfA4<>, -0.7265760135)
CONSTANT(erfA5<>, 0.5307027145)

// EXP sets Y1 to e^Y0 for Y0 ≤ 0, and spoils Y0, Y2 and Y3. It writes Y0 as
// n·ln2 + r and sums the series of e^r. Below expFloor the result is exactly
// zero, so no slow subnormal reaches a product.
#define EXP \
	VCMPPS       $14, expFloor<>(SB), Y0, Y3 \
	VMAXPS       expFloor<>(SB), Y0, Y0      \
	VMULPS       log2e<>(SB), Y0, Y2         \
	VROUNDPS     $0, Y2, Y2                  \
	VFNMADD231PS ln2<>(SB), Y2, Y0           \
	VMOVUPS      inverse6<>(SB), Y1          \
	VFMADD213PS  inverse5<>(SB), Y0, Y1      \
	VFMADD213PS  inverse4<>(SB), Y0, Y1      \
	VFMADD213PS  inverse3<>(SB), Y0, Y1      \
	VFMADD213PS  half<>(SB), Y0, Y1          \
	VFMADD213PS  one<>(SB), Y0, Y1           \
	VFMADD213PS  one<>(SB), Y0, Y1           \
	VCVTPS2DQ    Y2, Y2                      \
	VPSLLD       $23, Y2, Y2                 \
	VPADDD       Y2, Y1, Y1                  \
	VANDPS       Y3, Y1, Y1

// REWIND starts a loop over the rows of the panel at DI, of which there are
// R8: AX is the row's address and CX its number. NEXT ends the loop.
#define REWIND \
	MOVQ DI, AX \
	XORQ CX, CX

#define NEXT(label) \
	ADDQ $128, AX \
	INCQ CX       \
	CMPQ CX, R8   \
	JLT  label

// func softmax8(panel *float32, owners *int32, rows int, askers *int32, scale float32)
TEXT ·softmax8(SB), NOSPLIT, $0-36
	MOVQ         panel+0(FP), DI
	MOVQ         owners+8(FP), SI
	MOVQ         rows+16(FP), R8
	MOVQ         askers+24(FP), DX
	VBROADCASTSS scale+32(FP), Y8
	VMOVDQU      (DX), Y7
	VMOVUPS      minusInfinity<>(SB), Y6
	VMOVAPS      Y6, Y5                  // the highest score
	VXORPS       Y4, Y4, Y4              // the sum of the weights
	REWIND

mask:
	VPBROADCASTD (SI)(CX*4), Y0
	VPCMPEQD     Y7, Y0, Y0
	VBLENDVPS    Y0, (AX), Y6, Y0
	VMOVUPS      Y0, (AX)
	VMAXPS       Y0, Y5, Y5
	NEXT(mask)
	REWIND

weigh:
	VMOVUPS (AX), Y0
	VSUBPS  Y5, Y0, Y0
	VMULPS  Y8, Y0, Y0
	EXP
	VMOVUPS Y1, (AX)
	VADDPS  Y1, Y4, Y4
	NEXT(weigh)
	VMOVUPS one<>(SB), Y0
	VDIVPS  Y4, Y0, Y4
	REWIND

divide:
	VMULPS  (AX), Y4, Y0
	VMOVUPS Y0, (AX)
	NEXT(divide)
	VZEROUPPER
	RET

// func addNorm8(panel, update, gain, offset *float32, rows int, epsilon float32)
TEXT ·addNorm8(SB), NOSPLIT, $0-44
	MOVQ         panel+0(FP), DI
	MOVQ         update+8(FP), SI
	MOVQ         gain+16(FP), BX
	MOVQ         offset+24(FP), DX
	MOVQ         rows+32(FP), R8
	VBROADCASTSS epsilon+40(FP), Y7
	VXORPS       Y4, Y4, Y4         // the mean
	VXORPS       Y5, Y5, Y5         // the variance
	VCVTSI2SSQ   R8, X4, X6
	VBROADCASTSS X6, Y6
	REWIND

add:
	VMOVUPS (AX), Y0
	VADDPS  (SI), Y0, Y0
	VMOVUPS Y0, (AX)
	VADDPS  Y0, Y4, Y4
	ADDQ    $128, SI
	NEXT(add)
	VDIVPS  Y6, Y4, Y4
	REWIND

spread:
	VSUBPS      (AX), Y4, Y0
	VFMADD231PS Y0, Y0, Y5
	NEXT(spread)
	VDIVPS      Y6, Y5, Y5
	VADDPS      Y7, Y5, Y5
	VSQRTPS     Y5, Y5
	VMOVUPS     one<>(SB), Y0
	VDIVPS      Y5, Y0, Y5
	REWIND

scale:
	VMOVUPS      (AX), Y0
	VSUBPS       Y4, Y0, Y0
	VMULPS       Y5, Y0, Y0
	VBROADCASTSS (BX)(CX*4), Y1
	VBROADCASTSS (DX)(CX*4), Y2
	VFMADD231PS  Y1, Y0, Y2
	VMOVUPS      Y2, (AX)
	NEXT(scale)
	VZEROUPPER
	RET

// gelu(x) = max(x, 0) - |x|·q(t)·e^(-x²/2), where t = 1/(1 + p|x|).
//
// func gelu8(values *float32, groups int)
TEXT ·gelu8(SB), NOSPLIT, $0-16
	MOVQ    values+0(FP), DI
	MOVQ    groups+8(FP), CX
	VMOVUPS one<>(SB), Y8
	VXORPS  Y9, Y9, Y9

loop:
	VMOVUPS      (DI), Y4
	VMULPS       Y4, Y4, Y0
	VMULPS       minusHalf<>(SB), Y0, Y0
	EXP
	VANDPS       magnitude<>(SB), Y4, Y5
	VMOVAPS      Y8, Y6
	VFMADD231PS  erfP<>(SB), Y5, Y6
	VDIVPS       Y6, Y8, Y6
	VMOVUPS      erfA5<>(SB), Y7
	VFMADD213PS  erfA4<>(SB), Y6, Y7
	VFMADD213PS  erfA3<>(SB), Y6, Y7
	VFMADD213PS  erfA2<>(SB), Y6, Y7
	VFMADD213PS  erfA1<>(SB), Y6, Y7
	VMULPS       Y6, Y5, Y5
	VMULPS       Y7, Y5, Y5
	VMAXPS       Y4, Y9, Y4
	VFNMADD231PS Y1, Y5, Y4
	VMOVUPS      Y4, (DI)
	ADDQ         $32, DI
	DECQ         CX
	JNZ          loop
	VZEROUPPER
	RET
