package prove

import (
	"math/big"
	"slices"
)

// Most statements keep their rules for a reason that needs no solver: they state
// the rule themselves, leave its columns alone, or move a column away from a
// limit. This file recognises those.

// A line is a number of the form slope × base + offset.
type line struct {
	base          string
	slope, offset *big.Rat
}

func (v value) asLine() line {
	if v.line != nil {
		return *v.line
	}
	return line{v.term, big.NewRat(1, 1), new(big.Rat)}
}

// lineOf returns the line of "left operator right", if one side is constant.
func lineOf(operator string, left, right value) *line {
	if left.constant != nil && operator != "-" {
		left, right = right, left
	}
	if right.constant == nil || left.constant != nil {
		return nil
	}
	const maxBits = 256
	switch l, c := left.asLine(), right.constant; {
	case l.slope.Num().BitLen()+l.slope.Denom().BitLen() > maxBits:
	case operator == "+":
		return &line{l.base, l.slope, new(big.Rat).Add(l.offset, c)}
	case operator == "-":
		return &line{l.base, l.slope, new(big.Rat).Sub(l.offset, c)}
	case c.Sign() > 0:
		return &line{l.base, new(big.Rat).Mul(l.slope, c), new(big.Rat).Mul(l.offset, c)}
	}
	return nil
}

// A limit says that base is not null, and lies to one side of a number.
type limit struct {
	base, null    string
	at            *big.Rat
	above, strict bool
}

// noteLimit records what it means for "left operator right" to be true.
func (s *script) noteLimit(comparison value, operator string, left, right value) {
	above := operator[0] == '>'
	if left.constant != nil {
		left, right, above = right, left, !above
	}
	if right.constant != nil {
		l := left.asLine()
		at := new(big.Rat).Sub(right.constant, l.offset)
		s.limits[s.isTrue(comparison)] = limit{l.base, comparison.null, at.Quo(at, l.slope), above, len(operator) == 1}
	}
}

// evident reports whether one assumption by itself gives the goal.
func (s *script) evident(o obligation) bool {
	if o.goal == "true" || slices.Contains(o.assumptions, o.goal) {
		return true
	}
	want, ok := s.limits[o.goal]
	return ok && slices.ContainsFunc(o.assumptions, func(assumption string) bool {
		have, ok := s.limits[assumption]
		if !ok || have.base != want.base || have.above != want.above || want.null != "false" && want.null != have.null {
			return false
		}
		margin := have.at.Cmp(want.at)
		return margin == 0 && (have.strict || !want.strict) || margin != 0 && margin > 0 == want.above
	})
}
