package query

import (
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/effect/sqltree"
)

// ctes are the common table expressions in scope, the innermost last.
type ctes struct {
	list []sqltree.Node
	// budget is how many more subqueries may be judged. Queries that each use
	// the one before twice would otherwise take exponential time.
	budget *int
}

const maxSubqueries = 500

func (c ctes) first(n int) ctes { return ctes{c.list[:n:n], c.budget} }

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
	return ctes{slices.Concat(c.list, statement.Get("withClause").List("ctes")), c.budget}
}
