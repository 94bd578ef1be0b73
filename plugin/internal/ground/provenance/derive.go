package provenance

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// With more operands than these, some sum would hit any amount.
const (
	maxSaidOperands = 6
	maxReadOperands = 40 // of the latest results
)

// derives reports whether the user asked for a number to be worked out, and this one follows
// from two that are at hand, and perhaps a third of the user's. None is used twice, and if
// the request states an amount that the call lacks, that is one of them.
func (t *Trace) derives(v *value) bool {
	if t.Clause.End == 0 {
		return false
	}
	var said, read []float64
	asked, stated := false, -1
	for i := t.Clause.Speech; i < len(t.said); i++ {
		s := t.said[i]
		for j := range s.tokens {
			asked = asked || t.counts(i) && (i > t.Clause.Speech || t.Sentence.First <= j && j < t.Sentence.End || t.said[i].Shown) && s.is(j, words.Computing)
		}
		for _, m := range s.mentions {
			if m.shape != words.Number || !t.counts(i) || m.ambiguous || m.currency == "" && !m.measure && s.labelled(m) || len(said) == maxSaidOperands {
				continue
			}
			if inClause := i == t.Clause.Speech && t.Clause.holds(m); inClause && stated < 0 && !t.uses(i, m) {
				stated, asked = len(said), asked || m.measure && len(m.keys) == 2 // a percentage
			}
			said = append(said, parse(m.keys[0]))
		}
	}
	if !asked {
		return false
	}
	for _, r := range slices.Backward(t.results) {
		for i := 0; i < len(r.leaves) && len(read) < maxReadOperands; i++ {
			l := r.leaves[i]
			text := r.text[l.start:min(l.end, l.start+2000)]
			for _, m := range NewSpeech(t.lex, text, words.Scan(text), time.Time{}).mentions {
				if m.shape == words.Number && t.lex.KindOf(r.names[l.name]) != words.ID && len(read) < maxReadOperands && !slices.Contains(read, parse(m.keys[0])) {
					read = append(read, parse(m.keys[0]))
				}
			}
		}
	}
	want := parse(v.keys[0])
	if v.Minor {
		want /= 100
	}
	hits := func(x float64) bool { return math.Abs(x-want) < 0.006 }
	all := slices.Concat(said, []float64{2}, read) // 2 is for "half" and "double"
	for i, x := range all {
		for j, y := range all {
			steps := []float64{x + y, x - y, x * y, x / y, x * y / 100, x + x*y/100, x - x*y/100}
			if j == len(said) {
				steps = steps[2:4]
			} else if min(i, j) > len(said) && len(read) > maxSaidOperands {
				steps = steps[:2]
			}
			for _, step := range steps {
				if i == j || i == len(said) {
					break
				} else if hits(step) && (stated < 0 || stated == i || stated == j) {
					return true
				}
				for k, z := range said {
					if k != i && k != j && (stated < 0 || stated == i || stated == j || stated == k) && (hits(step+z) || hits(step-z)) {
						return true
					}
				}
			}
		}
	}
	return false
}

// rounds reports whether a number is a fraction that the latest result gave, with fewer digits.
func (t *Trace) rounds(v *value) bool {
	if len(t.results) == 0 {
		return false
	}
	r := t.results[len(t.results)-1]
	_, digits, _ := strings.Cut(v.keys[0], ".")
	return len(r.leaves) <= maxReadOperands && slices.ContainsFunc(r.leaves, func(l leaf) bool {
		x, err := strconv.ParseFloat(r.text[l.start:l.end], 64)
		return err == nil && l.field && strconv.FormatFloat(x, 'f', len(digits), 64) == v.keys[0]
	})
}

// follows reports whether a day or a time lies after another of the call's, by a length that the user gave.
func (t *Trace) follows(v *value) bool {
	layout, ok := map[words.Shape]string{words.Date: time.DateOnly, words.Time: "15:04"}[v.shape]
	return ok && slices.ContainsFunc(t.values, func(start *value) bool {
		if start.shape != v.shape {
			return false
		}
		from, fromErr := time.Parse(layout, start.keys[0])
		to, toErr := time.Parse(layout, v.keys[0])
		length := numberKey(to.Sub(from).Seconds())
		return fromErr == nil && toErr == nil && to.After(from) && slices.ContainsFunc(t.said, func(s *Speech) bool {
			return !s.Shown && slices.ContainsFunc(s.mentions, func(m mention) bool { return m.measure && len(m.keys) > 2 && m.keys[2] == length })
		})
	})
}

func parse(key string) float64 {
	f, _ := strconv.ParseFloat(key, 64) // a number's key always parses
	return f
}
