package provenance

import "slices"

// Layout is what taking a result apart has found, in a form that can be stored.
// [NewResult] takes it in place of that result.
type Layout struct {
	Text            string
	Names           []string
	Leaves, Records []int32
	Cut             bool
}

// A leaf is stored as four numbers and these bits, and a record as four numbers.
const (
	fieldBit = 1 << iota
	excerptBit
)

// Layout returns the result's layout.
func (r *Result) Layout() Layout {
	out := Layout{Text: r.text, Names: r.names, Cut: r.Cut, Leaves: make([]int32, 0, 5*len(r.leaves))}
	for _, l := range r.leaves {
		var bits int32
		if l.field {
			bits |= fieldBit
		}
		if l.excerpt {
			bits |= excerptBit
		}
		out.Leaves = append(out.Leaves, l.start, l.end, l.record, l.name, bits)
	}
	for _, item := range r.records {
		out.Records = append(out.Records, item.start, item.end, item.parent, item.list)
	}
	return out
}

func (r *Result) restore(from Layout) {
	r.text, r.names, r.Cut = from.Text, from.Names, from.Cut
	r.leaves, r.records = make([]leaf, 0, len(from.Leaves)/5), make([]record, 0, len(from.Records)/4)
	for n := range slices.Chunk(from.Leaves, 5) {
		r.leaves = append(r.leaves, leaf{n[0], n[1], n[2], n[3], n[4]&fieldBit != 0, n[4]&excerptBit != 0})
	}
	for n := range slices.Chunk(from.Records, 4) {
		r.records = append(r.records, record{n[0], n[1], n[2], n[3]})
	}
}
