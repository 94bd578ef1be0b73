package query

import (
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/effect/sqltree"
)

// ctes are the common table expressions in scope, the innermost last.
type ctes struct {
	list []sqltree.Node
	// judged holds the bounds of subqueries. Queries that each use the one
	// before twice would otherwise take exponential time.
	judged map[subquery]Bound
}

// A subquery is a node, and how many expressions it can see.
type subquery struct {
	node    uintptr
	visible int
}

func (c ctes) first(n int) ctes { return ctes{c.list[:n:n], c.judged} }

// find returns the query that a RangeVar names, and the scope of that query.
func (c ctes) find(table sqltree.Node) (sqltree.Node, ctes, bool) {
	for i, cte := range slices.Backward(c.list) {
		if !table.Has("schemaname") && cte.Text("ctename") == table.Text("relname") {
			return cte.Get("ctequery"), c.first(i), true
		}
	}
	return sqltree.Node{}, c, false
}

func (c ctes) enter(statement sqltree.Node) ctes {
	return ctes{slices.Concat(c.list, statement.Get("withClause").List("ctes")), c.judged}
}
