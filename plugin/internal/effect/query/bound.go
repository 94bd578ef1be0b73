package query

import (
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/effect/sqltree"
)

// A Bound says how firmly a statement's condition limits the rows it changes.
// It is judged by form: only a dry run can count them.
type Bound int

// The bounds, from the weakest.
const (
	Unbounded Bound = iota // no condition, or one that may hold for any row
	Range                  // a column lies in a range, is null, or matches a pattern
	Equality               // a column has one of some given values
)

// MarshalText names the bound for policies.
func (b Bound) MarshalText() ([]byte, error) {
	return []byte([...]string{"none", "range", "equality"}[b]), nil
}

// A join is the relations of one query, and what is known to limit each.
type join struct {
	scope      ctes
	bounds     map[string]Bound // by alias
	conditions []sqltree.Node
}

// boundOf returns the bound on the rows of table, joined with from under where.
func boundOf(table sqltree.Node, from []sqltree.Node, where sqltree.Node, scope ctes) Bound {
	j := &join{scope: scope, bounds: map[string]Bound{table.Alias(): Unbounded}}
	for _, item := range from {
		j.add(item)
	}
	j.require(where)
	j.solve()
	return j.bounds[table.Alias()]
}

// rowsBound returns the bound on the rows that a query yields, and so on the
// values that can come from it.
func rowsBound(query sqltree.Node, scope ctes) Bound {
	key := subquery{query.ID(), len(scope.list)}
	bound, ok := scope.judged[key]
	if !ok {
		bound = judgeRows(query, scope.enter(query))
		scope.judged[key] = bound
	}
	return bound
}

func judgeRows(query sqltree.Node, scope ctes) Bound {
	if query.Kind != "SelectStmt" && query.Kind != "" { // the RETURNING of a change, which is judged by itself
		return Range
	}
	if query.Has("larg") {
		return min(rowsBound(query.Get("larg"), scope), rowsBound(query.Get("rarg"), scope))
	}
	j := &join{scope: scope, bounds: map[string]Bound{}}
	for _, item := range query.List("fromClause") {
		j.add(item)
	}
	values := slices.Concat(query.List("targetList"), query.List("valuesLists"))
	switch count, limited := number(query.Get("limitCount")); {
	case expands(query), slices.ContainsFunc(values, j.reachesOut):
		return Unbounded
	case limited && count <= fewRows && query.Text("limitOption") == "LIMIT_OPTION_COUNT":
		return Equality
	case len(values) == 1 && !query.Has("groupClause") && extreme(values[0].Get("val")):
		return Equality
	}
	j.require(query.Get("whereClause"))
	j.solve()
	bound := Equality
	for _, b := range j.bounds {
		bound = min(bound, b)
	}
	return bound
}

func extreme(n sqltree.Node) bool {
	return n.Kind == "FuncCall" && !n.Has("over") && (n.Name("funcname") == "min" || n.Name("funcname") == "max")
}

// expands reports whether a query's output can hold more values than rows.
func expands(query sqltree.Node) bool {
	return slices.ContainsFunc(query.List("targetList"), func(target sqltree.Node) bool {
		return target.Any(func(n sqltree.Node) bool {
			return n.Kind == "SubLink" || n.Kind == "FuncCall" && !extreme(n) && !plainCalls[n.Name("funcname")]
		})
	})
}

// reachesOut reports whether an expression names a column of an outer query,
// which makes it another value for each outer row.
func (j *join) reachesOut(expr sqltree.Node) bool {
	return expr.Any(func(n sqltree.Node) bool {
		if n.Kind != "ColumnRef" {
			return false
		}
		_, own := j.bounds[qualifier(n)]
		return !own && (qualifier(n) != "" || len(j.bounds) == 0)
	})
}

func (j *join) add(item sqltree.Node) {
	bound := Unbounded
	switch item.Kind {
	case "JoinExpr":
		j.add(item.Get("larg"))
		j.add(item.Get("rarg"))
		if item.Text("jointype") == "JOIN_INNER" {
			j.require(item.Get("quals"))
		}
		return
	case "RangeSubselect":
		bound = rowsBound(item.Get("subquery"), j.scope)
	case "RangeVar":
		if query, scope, ok := j.scope.find(item); ok {
			bound = rowsBound(query, scope)
		}
	}
	j.bounds[item.Alias()] = bound
}

// require adds the parts of a condition that must all hold. The relations of an
// EXISTS join in, since it keeps the rows that a join would.
func (j *join) require(condition sqltree.Node) {
	query := condition.Get("subselect")
	switch {
	case condition.Text("boolop") == "AND_EXPR":
		for _, part := range condition.List("args") {
			j.require(part)
		}
	case condition.Text("subLinkType") == "EXISTS_SUBLINK":
		inner := &join{scope: j.scope, bounds: map[string]Bound{}}
		for _, item := range query.List("fromClause") {
			inner.add(item)
		}
		for alias := range inner.bounds {
			if _, hides := j.bounds[alias]; hides {
				return
			}
		}
		// An aggregate yields a row even where none matches.
		calls := func(n sqltree.Node) bool { return n.Kind == "FuncCall" }
		if len(query.Children("targetList", "fromClause", "whereClause")) > 0 ||
			slices.ContainsFunc(query.List("targetList"), func(n sqltree.Node) bool { return n.Any(calls) }) {
			return
		}
		for _, item := range query.List("fromClause") {
			j.add(item)
		}
		j.require(query.Get("whereClause"))
	case condition.Exists():
		j.conditions = append(j.conditions, condition)
	}
}

// solve passes bounds along equalities between the columns of two relations.
func (j *join) solve() {
	const maxRelations = 64
	if len(j.bounds) > maxRelations {
		return
	}
	var links [][2]string
	somewhere := Unbounded // from columns whose relation is not named
	for _, condition := range j.conditions {
		left, right := condition.Get("lexpr"), condition.Get("rexpr")
		if isEquals(condition) && left.Kind == "ColumnRef" && right.Kind == "ColumnRef" {
			links = append(links, [2]string{qualifier(left), qualifier(right)})
			continue
		}
		for alias := range j.bounds {
			owns := func(column sqltree.Node) bool { return qualifier(column) == alias }
			j.bounds[alias] = max(j.bounds[alias], restriction{owns, j.scope}.of(condition, false).bound)
		}
		owns := func(column sqltree.Node) bool {
			return qualifier(column) == "" || len(j.bounds) == 1 && j.has(qualifier(column))
		}
		somewhere = max(somewhere, restriction{owns, j.scope}.of(condition, false).bound)
	}
	// Whichever relation that is, it limits all of them if all are linked.
	linked := map[string]bool{}
	for alias := range j.bounds {
		linked[alias] = true
		break
	}
	for range len(j.bounds) {
		for _, link := range links {
			if a, b := link[0], link[1]; j.has(a) && j.has(b) {
				j.bounds[a] = max(j.bounds[a], j.bounds[b])
				j.bounds[b] = j.bounds[a]
				if linked[a] || linked[b] {
					linked[a], linked[b] = true, true
				}
			}
		}
	}
	if len(linked) == len(j.bounds) {
		for alias := range j.bounds {
			j.bounds[alias] = max(j.bounds[alias], somewhere)
		}
	}
}

func (j *join) has(alias string) bool {
	_, ok := j.bounds[alias]
	return ok && alias != ""
}

func qualifier(column sqltree.Node) string {
	if names := column.Names("fields"); len(names) > 1 {
		return names[len(names)-2]
	}
	return ""
}

func columnName(column sqltree.Node) string {
	names := column.Names("fields")
	return names[len(names)-1]
}

func isEquals(n sqltree.Node) bool { return n.Text("kind") == "AEXPR_OP" && n.Name("name") == "=" }

// pinned returns the columns that a condition on one table sets equal to a literal.
func pinned(condition sqltree.Node) []string {
	columns := []string{}
	if condition.Text("boolop") == "AND_EXPR" {
		for _, part := range condition.List("args") {
			columns = append(columns, pinned(part)...)
		}
	}
	left, right := condition.Get("lexpr"), condition.Get("rexpr")
	if right.Kind == "ColumnRef" {
		left, right = right, left
	}
	if isEquals(condition) && left.Kind == "ColumnRef" && (right.Kind == "A_Const" || right.Kind == "ParamRef") {
		columns = append(columns, columnName(left))
	}
	return columns
}
