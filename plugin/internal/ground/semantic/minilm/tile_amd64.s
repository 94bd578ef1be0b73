//go:build !purego

#include "textflag.h"

// The tiles keep their whole result in registers. For each row of the panel
// they broadcast one column of a and add its products.
//
//	DI out    R8  stride in bytes
//	SI a      R9  down in bytes     R10 across in bytes   R11 3*down
//	BX panel  CX  rows left         DX  bias
//	R12 the fifth row of a          R13 what to prefetch

#define ARGUMENTS \
	MOVQ out+0(FP), DI      \
	MOVQ stride+8(FP), R8   \
	MOVQ a+16(FP), SI       \
	MOVQ down+24(FP), R9    \
	MOVQ across+32(FP), R10 \
	MOVQ panel+40(FP), BX   \
	MOVQ rows+48(FP), CX    \
	MOVQ bias+56(FP), DX    \
	SHLQ $2, R8             \
	SHLQ $2, R9             \
	SHLQ $2, R10            \
	LEAQ (R9)(R9*2), R11

#define START(row, left, right) \
	VBROADCASTSS (4*row)(DX), left \
	VMOVAPS      left, right

#define STEP(element, weight, x0, x1, left, right) \
	VBROADCASTSS element, weight  \
	VFMADD231PS  x0, weight, left \
	VFMADD231PS  x1, weight, right

#define STORE(left, right, bytes) \
	VMOVUPS left, (DI)       \
	VMOVUPS right, bytes(DI) \
	ADDQ    R8, DI

// func tile8x32(out *float32, stride int, a *float32, down, across int, panel *float32, rows int, bias *float32)
TEXT ·tile8x32(SB), NOSPLIT, $0-64
	ARGUMENTS
	LEAQ (SI)(R9*4), R12
	LEAQ (SI)(R9*8), R13
	START(0, Z0, Z1)
	START(1, Z2, Z3)
	START(2, Z4, Z5)
	START(3, Z6, Z7)
	START(4, Z8, Z9)
	START(5, Z10, Z11)
	START(6, Z12, Z13)
	START(7, Z14, Z15)

	PCALIGN $64
loop:
	VMOVUPS (BX), Z16
	VMOVUPS 64(BX), Z17

	// The next tile's weights follow these, and arrive while these are used.
	PREFETCHT1 (R13)
	STEP((SI), Z18, Z16, Z17, Z0, Z1)
	STEP((SI)(R9*1), Z19, Z16, Z17, Z2, Z3)
	STEP((SI)(R9*2), Z20, Z16, Z17, Z4, Z5)
	STEP((SI)(R11*1), Z21, Z16, Z17, Z6, Z7)
	STEP((R12), Z22, Z16, Z17, Z8, Z9)
	STEP((R12)(R9*1), Z23, Z16, Z17, Z10, Z11)
	STEP((R12)(R9*2), Z24, Z16, Z17, Z12, Z13)
	STEP((R12)(R11*1), Z25, Z16, Z17, Z14, Z15)
	ADDQ R10, SI
	ADDQ R10, R12
	ADDQ $32, R13
	ADDQ $128, BX
	DECQ CX
	JNZ  loop

	STORE(Z0, Z1, 64)
	STORE(Z2, Z3, 64)
	STORE(Z4, Z5, 64)
	STORE(Z6, Z7, 64)
	STORE(Z8, Z9, 64)
	STORE(Z10, Z11, 64)
	STORE(Z12, Z13, 64)
	STORE(Z14, Z15, 64)
	VZEROUPPER
	RET

#define STORE_ONE(sum) \
	VMOVUPS sum, (DI) \
	ADDQ    R8, DI

// func tile8x16(out *float32, stride int, a *float32, down, across int, panel *float32, rows int, bias *float32)
TEXT ·tile8x16(SB), NOSPLIT, $0-64
	ARGUMENTS
	LEAQ         (SI)(R9*4), R12
	LEAQ         (SI)(R9*8), R13
	VBROADCASTSS 0(DX), Z0
	VBROADCASTSS 4(DX), Z1
	VBROADCASTSS 8(DX), Z2
	VBROADCASTSS 12(DX), Z3
	VBROADCASTSS 16(DX), Z4
	VBROADCASTSS 20(DX), Z5
	VBROADCASTSS 24(DX), Z6
	VBROADCASTSS 28(DX), Z7

	PCALIGN $64
loop:
	VMOVUPS          (BX), Z8
	PREFETCHT1       (R13)
	VFMADD231PS.BCST (SI), Z8, Z0
	VFMADD231PS.BCST (SI)(R9*1), Z8, Z1
	VFMADD231PS.BCST (SI)(R9*2), Z8, Z2
	VFMADD231PS.BCST (SI)(R11*1), Z8, Z3
	VFMADD231PS.BCST (R12), Z8, Z4
	VFMADD231PS.BCST (R12)(R9*1), Z8, Z5
	VFMADD231PS.BCST (R12)(R9*2), Z8, Z6
	VFMADD231PS.BCST (R12)(R11*1), Z8, Z7
	ADDQ             R10, SI
	ADDQ             R10, R12
	ADDQ             $32, R13
	ADDQ             $128, BX
	DECQ             CX
	JNZ              loop

	STORE_ONE(Z0)
	STORE_ONE(Z1)
	STORE_ONE(Z2)
	STORE_ONE(Z3)
	STORE_ONE(Z4)
	STORE_ONE(Z5)
	STORE_ONE(Z6)
	STORE_ONE(Z7)
	VZEROUPPER
	RET

// func tile4x16(out *float32, stride int, a *float32, down, across int, panel *float32, rows int, bias *float32)
TEXT ·tile4x16(SB), NOSPLIT, $0-64
	ARGUMENTS
	LEAQ (SI)(R9*4), R13
	START(0, Y0, Y1)
	START(1, Y2, Y3)
	START(2, Y4, Y5)
	START(3, Y6, Y7)

	PCALIGN $64
loop:
	VMOVUPS    (BX), Y8
	VMOVUPS    32(BX), Y9
	PREFETCHT1 (R13)
	STEP((SI), Y10, Y8, Y9, Y0, Y1)
	STEP((SI)(R9*1), Y11, Y8, Y9, Y2, Y3)
	STEP((SI)(R9*2), Y12, Y8, Y9, Y4, Y5)
	STEP((SI)(R11*1), Y13, Y8, Y9, Y6, Y7)
	ADDQ R10, SI
	ADDQ $16, R13
	ADDQ $128, BX
	DECQ CX
	JNZ  loop

	STORE(Y0, Y1, 32)
	STORE(Y2, Y3, 32)
	STORE(Y4, Y5, 32)
	STORE(Y6, Y7, 32)
	VZEROUPPER
	RET
