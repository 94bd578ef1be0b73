//go:build !purego

#include "textflag.h"

// The tile keeps its whole result in V0 to V15. For each row of the panel, in
// V16 to V19, it broadcasts one column of a and adds its products.
//
//	R0 out    R1 stride in bytes
//	R2, R8, R9, R10 the rows of a    R4 across in bytes
//	R5 panel  R6 rows left           R7 bias

#define START(a, b, c, d) \
	VLD1R.P 4(R7), [a.S4] \
	VMOV    a.B16, b.B16  \
	VMOV    a.B16, c.B16  \
	VMOV    a.B16, d.B16

#define STEP(row, weight, a, b, c, d) \
	VLD1R (row), [weight.S4]      \
	ADD   R4, row                 \
	VFMLA V16.S4, weight.S4, a.S4 \
	VFMLA V17.S4, weight.S4, b.S4 \
	VFMLA V18.S4, weight.S4, c.S4 \
	VFMLA V19.S4, weight.S4, d.S4

#define STORE(a, b, c, d) \
	VST1 [a.S4, b.S4, c.S4, d.S4], (R0) \
	ADD  R1, R0

// func tile4x16(out *float32, stride int, a *float32, down, across int, panel *float32, rows int, bias *float32)
TEXT ·tile4x16(SB), NOSPLIT, $0-64
	MOVD out+0(FP), R0
	MOVD stride+8(FP), R1
	MOVD a+16(FP), R2
	MOVD down+24(FP), R3
	MOVD across+32(FP), R4
	MOVD panel+40(FP), R5
	MOVD rows+48(FP), R6
	MOVD bias+56(FP), R7
	LSL  $2, R1
	LSL  $2, R4
	ADD  R3<<2, R2, R8
	ADD  R3<<2, R8, R9
	ADD  R3<<2, R9, R10
	START(V0, V1, V2, V3)
	START(V4, V5, V6, V7)
	START(V8, V9, V10, V11)
	START(V12, V13, V14, V15)

loop:
	VLD1 (R5), [V16.S4, V17.S4, V18.S4, V19.S4]
	ADD  $128, R5
	STEP(R2, V20, V0, V1, V2, V3)
	STEP(R8, V21, V4, V5, V6, V7)
	STEP(R9, V22, V8, V9, V10, V11)
	STEP(R10, V23, V12, V13, V14, V15)
	SUBS $1, R6
	BNE  loop

	STORE(V0, V1, V2, V3)
	STORE(V4, V5, V6, V7)
	STORE(V8, V9, V10, V11)
	STORE(V12, V13, V14, V15)
	RET
