package ground

import (
	"math"
	"slices"
	"strconv"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// number is one that a result had.
type number struct {
	value  float64
	result int
}

// With more operands than these, some sum would hit any amount.
const (
	maxTaskNumbers   = 8
	maxResultNumbers = 64 // the latest
	fewNumbers       = 12
)

func parseNumber(key string) float64 {
	f, _ := strconv.ParseFloat(key, 64) // a number's key always parses, at worst to infinity
	return f
}

// inCents reports whether an argument that counts hundredths has an amount of the user's.
func (t *tracer) inCents(a argument) bool {
	if !a.minor || a.value.Shape != lexical.Number {
		return false
	}
	a.value = t.lex.Value(strconv.FormatFloat(parseNumber(a.value.Key())/100, 'f', -1, 64))
	return t.inTask(a) == FromTask
}

// derived reports whether the user asked for an amount to be worked out, and
// this one follows from the numbers at hand in one step, or in two if the
// second takes a number of the user's. Among few numbers, any two may be
// multiplied or divided.
func (t *tracer) derived(a argument) bool {
	var given, all []float64
	asked := false
	for _, turn := range t.request.turns {
		asked = asked || turn.Cues&lexical.Computing != 0
		for i, n := len(turn.Tokens)-1, 0; i >= 0 && n < 4*maxTaskNumbers; i-- {
			if token := turn.Tokens[i]; token.Shape == lexical.Number {
				if n++; !inMention(turn, token) {
					given = append(given, parseNumber(token.Key))
				}
				asked = asked || token.End < len(turn.Source) && turn.Source[token.End] == '%'
			}
		}
		for _, m := range turn.Mentions {
			if m.Shape == lexical.Number {
				given = append(given, parseNumber(m.Key))
			}
		}
	}
	if !asked || a.value.Shape != lexical.Number {
		return false
	}
	given = given[max(0, len(given)-maxTaskNumbers):]
	for _, n := range slices.Backward(t.history.numbers) {
		if n.result < t.results && !slices.Contains(all, n.value) {
			if all = append(all, n.value); len(all) == maxResultNumbers {
				break
			}
		}
	}
	all = append(append(all, given...), 2) // for "half" and "double"

	want := parseNumber(a.value.Key())
	hits := func(x float64) bool { return math.Abs(x-want) < 0.006 }
	for _, x := range all {
		for _, y := range all {
			if !slices.Contains(given, y) && y != 2 && len(all) > fewNumbers {
				if hits(x+y) || hits(x-y) {
					return true
				}
				continue
			}
			for _, step := range [...]float64{x + y, x - y, y - x, x * y, x / y, x * y / 100, x + x*y/100, x - x*y/100} {
				if hits(step) || slices.ContainsFunc(given, func(z float64) bool { return z != y && (hits(step+z) || hits(step-z)) }) {
					return true
				}
			}
		}
	}
	return false
}
