package semantic

import "github.com/groundwall/groundwall/plugin/internal/ground/semantic/minilm"

// A Vector has unit length, or is nil and like no other. Vectors may be shared, so never change one.
type Vector []float32

// Cosine is the similarity of two vectors of one model, from -1 to 1.
func (a Vector) Cosine(b Vector) float64 {
	if len(a) != len(b) {
		return 0
	}
	var s0, s1, s2, s3 float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
	}
	for i, x := range a {
		s0 += x * b[i]
	}
	return max(-1, min(1, float64(s0+s1+s2+s3)))
}

// Plus returns a + weight × b, which is a Vector again after [Vector.Unit].
func (a Vector) Plus(b Vector, weight float32) Vector {
	sum := make(Vector, max(len(a), len(b)))
	copy(sum, a)
	for i, x := range b {
		sum[i] += weight * x
	}
	return sum
}

// Unit scales a sum to unit length, in place.
func (a Vector) Unit() Vector {
	if !minilm.Normalize(a) {
		return nil
	}
	return a
}
