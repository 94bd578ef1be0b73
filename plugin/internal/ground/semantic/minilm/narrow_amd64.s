//go:build !purego

#include "textflag.h"

DATA  shortest<>+0(SB)/4, $1e-20
GLOBL shortest<>(SB), RODATA|NOPTR, $4

// MEASURE takes sums of squares in Y0 and the length to scale to in Y4. It
// leaves the factor that does so in Y4, and its inverse, the unit, in Y0.
#define MEASURE \
	VSQRTPS      Y0, Y0             \
	VBROADCASTSS shortest<>(SB), Y1 \
	VADDPS       Y1, Y0, Y1         \
	VDIVPS       Y4, Y1, Y0         \
	VDIVPS       Y1, Y4, Y4

// SQUARE and ROUND take two vectors of floats. The one adds their squares to
// Y0 and Y1, and the other leaves them scaled, as integers, in Y2 and Y3.
#define SQUARE(first, second) \
	VMOVUPS     first, Y2  \
	VMOVUPS     second, Y3 \
	VFMADD231PS Y2, Y2, Y0 \
	VFMADD231PS Y3, Y3, Y1

#define ROUND(first, second) \
	VMULPS    first, Y4, Y2  \
	VMULPS    second, Y4, Y3 \
	VCVTPS2DQ Y2, Y2         \
	VCVTPS2DQ Y3, Y3

// func narrowRow(pairs *pair, row *float32, n int, length float32) (unit float32)
TEXT ·narrowRow(SB), NOSPLIT, $0-36
	MOVQ         pairs+0(FP), DI
	MOVQ         row+8(FP), SI
	MOVQ         n+16(FP), R8
	VBROADCASTSS length+24(FP), Y4
	VXORPS       Y0, Y0, Y0
	VXORPS       Y1, Y1, Y1
	XORQ         CX, CX

square:
	SQUARE((SI)(CX*4), 32(SI)(CX*4))
	ADDQ       $16, CX
	CMPQ       CX, R8
	JLT        square
	VADDPS     Y1, Y0, Y0
	VPERM2F128 $1, Y0, Y0, Y1
	VADDPS     Y1, Y0, Y0
	VHADDPS    Y0, Y0, Y0
	VHADDPS    Y0, Y0, Y0
	MEASURE
	VMOVSS     X0, unit+32(FP)
	XORQ       CX, CX

round:
	ROUND((SI)(CX*4), 32(SI)(CX*4))
	VPACKSSDW Y3, Y2, Y2
	VPERMQ    $0xd8, Y2, Y2
	VMOVDQU   Y2, (DI)(CX*2)
	ADDQ      $16, CX
	CMPQ      CX, R8
	JLT       round
	VZEROUPPER
	RET

// narrow8 works on eight lanes, and makes a row of pairs of each two rows of floats.
//
// func narrow8(pairs *pair, units, panel *float32, depth int, length float32)
TEXT ·narrow8(SB), NOSPLIT, $0-36
	MOVQ         pairs+0(FP), DI
	MOVQ         units+8(FP), DX
	MOVQ         panel+16(FP), SI
	MOVQ         depth+24(FP), R8
	VBROADCASTSS length+32(FP), Y4
	SHLQ         $7, R8
	VXORPS       Y0, Y0, Y0
	VXORPS       Y1, Y1, Y1
	XORQ         CX, CX

square:
	SQUARE((SI)(CX*2), 128(SI)(CX*2))
	ADDQ    $128, CX
	CMPQ    CX, R8
	JLT     square
	VADDPS  Y1, Y0, Y0
	MEASURE
	VMOVUPS Y0, (DX)
	XORQ    CX, CX

round:
	ROUND((SI)(CX*2), 128(SI)(CX*2))
	VPSLLD   $16, Y3, Y3
	VPBLENDW $0xaa, Y3, Y2, Y2
	VMOVDQU  Y2, (DI)(CX*1)
	ADDQ     $128, CX
	CMPQ     CX, R8
	JLT      round
	VZEROUPPER
	RET
