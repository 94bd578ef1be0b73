package ground

import "github.com/groundwall/groundwall/plugin/internal/ground/intent"

// maxExactBytes is the longest turn that is read for such a deed. A longer one asks for none.
const maxExactBytes = 64 << 10

// Demands says whether the user's turns ask for a deed that cannot be undone. It reads no result, and needs no model.
func (ix *Index) Demands(turns []Turn, deed intent.Exact) intent.Asked {
	return intent.Demands(ix.lex, len(turns), func(i int) *intent.Turn {
		if len(turns[i].Text)+len(turns[i].Assistant) > maxExactBytes {
			return ix.turn(Turn{}).Turn
		}
		return ix.turn(turns[i]).Turn
	}, deed)
}
