package query

import (
	"slices"
	"strconv"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/effect/sqltree"
)

// A range whose limit lies at the edge of what a column plausibly holds, as in
// id > 0, is a way to say "every row".
const (
	fewRows    = 10_000 // the most that a LIMIT, or a range of ids, may span
	hugeNumber = 1e6 - 1
	firstYear  = 2000
	lastYear   = 2098
)

// A restriction judges conditions on the columns of one relation.
type restriction struct {
	owns  func(column sqltree.Node) bool
	scope ctes
}

// A limit is a bound, with the sides that a range leaves open: ranges that are
// open to both sides may together cover everything.
type limit struct {
	bound        Bound
	above, below bool
}

func (r restriction) of(n sqltree.Node, negated bool) limit {
	switch n.Kind {
	case "BoolExpr":
		return r.logic(n, negated)
	case "A_Expr":
		return r.comparison(n, negated)
	case "NullTest":
		if r.column(n.Get("arg")) && (n.Text("nulltesttype") == "IS_NULL") != negated {
			return limit{bound: Range}
		}
	case "BooleanTest":
		if test := n.Text("booltesttype"); n.Get("arg").Kind == "ColumnRef" && !strings.HasSuffix(test, "UNKNOWN") {
			return r.of(n.Get("arg"), negated != (test == "IS_FALSE" || test == "IS_NOT_TRUE"))
		}
	case "ColumnRef":
		if r.owns(n) {
			return limit{Range, !negated, negated}
		}
	case "SubLink":
		equals := n.Name("operName") == "" || n.Name("operName") == "="
		if n.Text("subLinkType") == "ANY_SUBLINK" && equals && !negated && r.column(n.Get("testexpr")) {
			bound := rowsBound(n.Get("subselect"), r.scope)
			return limit{bound, bound == Range, bound == Range}
		}
	case "A_Const":
		if value, _ := n.Constant(); value == strconv.FormatBool(negated) { // no row at all
			return limit{bound: Equality}
		}
	}
	return limit{}
}

func (r restriction) logic(n sqltree.Node, negated bool) (result limit) {
	parts := n.List("args")
	if n.Text("boolop") == "NOT_EXPR" {
		return r.of(parts[0], !negated)
	}
	if (n.Text("boolop") == "AND_EXPR") != negated {
		for _, part := range parts {
			if l := r.of(part, negated); l.bound > result.bound {
				result = l
			}
		}
		return result
	}
	result.bound = Equality
	for _, part := range parts {
		l := r.of(part, negated)
		if l.above && result.below || l.below && result.above {
			return limit{}
		}
		result = limit{min(result.bound, l.bound), result.above || l.above, result.below || l.below}
	}
	return result
}

var (
	mirrored = map[string]string{"<": ">", ">": "<", "<=": ">=", ">=": "<=", "=": "=", "<>": "<>"}
	opposite = map[string]string{"<": ">=", ">": "<=", "<=": ">", ">=": "<", "=": "<>", "<>": "="}
)

func (r restriction) comparison(n sqltree.Node, negated bool) limit {
	column, value, operator := n.Get("lexpr"), n.Get("rexpr"), n.Name("name")
	kind := strings.TrimPrefix(n.Text("kind"), "AEXPR_")
	if kind == "OP" && !r.column(column) {
		column, value, operator = value, column, mirrored[operator]
	}
	if negated {
		operator = opposite[operator]
	}
	if !r.column(column) || !r.fixed(value) {
		return limit{}
	}
	switch values := n.List("rexpr"); {
	case operator == "=" && (kind == "OP" || kind == "NOT_DISTINCT"):
		return equalTo(value)
	case operator == "=" && kind == "IN" && !slices.ContainsFunc(values, isTruth):
		return limit{bound: Equality}
	case operator == "=" && kind == "OP_ANY" && !negated && !value.Any(func(n sqltree.Node) bool { return n.Kind == "SubLink" || isTruth(n) }):
		return limit{bound: Equality}
	case operator == "BETWEEN":
		low, isNumber := number(values[0])
		high, both := number(values[1])
		if isNumber && both && high-low <= fewRows || inside(column, values[0], true) || inside(column, values[1], false) {
			return limit{Range, true, true}
		}
	case operator == "~~" || operator == "~~*":
		if pattern, kind := value.Constant(); kind == "string" && strings.Trim(pattern, `%_\ `) != "" {
			return limit{bound: Range}
		}
	case kind != "OP":
	case operator == "@>":
		if text, _ := uncast(value).Constant(); strings.Trim(text, "{}[] ") != "" {
			return limit{bound: Range}
		}
	case mirrored[operator] != operator && mirrored[operator] != "":
		if above := operator[0] == '>'; inside(column, value, above) {
			return limit{Range, above, !above}
		}
	}
	return limit{}
}

func equalTo(value sqltree.Node) limit {
	if text, _ := uncast(value).Constant(); isTruth(value) {
		yes := text[0] == 't'
		return limit{Range, yes, !yes}
	}
	return limit{bound: Equality}
}

func isTruth(n sqltree.Node) bool {
	text, kind := uncast(n).Constant()
	return kind == "bool" || slices.Contains([]string{"t", "f", "true", "false"}, text)
}

// plainCalls keep apart most of the values that they are given.
var plainCalls = set("lower upper btrim date date_trunc extract date_part now datetime")

// column reports whether n is one of the relation's columns, or a faithful view of one.
func (r restriction) column(n sqltree.Node) bool {
	switch n.Kind {
	case "ColumnRef":
		return r.owns(n)
	case "RowExpr":
		return slices.ContainsFunc(n.List("args"), r.column)
	case "TypeCast":
		kind := n.Get("typeName")
		return !kind.Has("typmods") && slices.Contains([]string{"text", "date", "uuid", "int4", "int8"}, kind.Name("names")) && r.column(n.Get("arg"))
	case "FuncCall":
		args := n.List("args")
		if len(args) == 2 {
			unit, _ := args[0].Constant()
			if !slices.Contains([]string{"year", "quarter", "month", "week", "day", "hour"}, strings.ToLower(unit)) {
				return false
			}
		}
		return plainCalls[n.Name("funcname")] && len(args) > 0 && r.column(args[len(args)-1])
	case "A_Expr":
		return (n.Name("name") == "->>" || n.Name("name") == "->") && n.Get("rexpr").Kind == "A_Const" && r.column(n.Get("lexpr"))
	}
	return false
}

// fixed reports whether n has the same value for every row.
func (r restriction) fixed(n sqltree.Node) bool {
	switch n.Kind {
	case "ColumnRef":
		return false
	case "SubLink":
		return n.Text("subLinkType") == "EXPR_SUBLINK" && selfContained(n.Get("subselect"), r.scope)
	}
	return n.Exists() && !slices.ContainsFunc(n.Children(), func(child sqltree.Node) bool { return child.Exists() && !r.fixed(child) })
}

// selfContained reports whether a query reads tables, and names no outer one.
func selfContained(query sqltree.Node, scope ctes) bool {
	j := &join{scope: scope, bounds: map[string]Bound{}}
	for _, item := range query.List("fromClause") {
		if item.Kind != "RangeVar" && item.Kind != "JoinExpr" {
			return false
		}
		j.add(item)
	}
	return !j.reachesOut(query)
}

// inside reports whether value, as the lower or upper limit of a range, leaves
// out a fair part of what the column can hold.
func inside(column, value sqltree.Node, lower bool) bool {
	identifies := column.Kind == "ColumnRef" && (columnName(column) == "id" || strings.HasSuffix(columnName(column), "_id"))
	if n, ok := number(value); ok {
		switch {
		case identifies:
			return !lower && n <= fewRows
		case lower:
			return n > 1
		}
		return n < hugeNumber
	}
	text, _ := uncast(value).Constant()
	if year, err := strconv.Atoi(text[:min(4, len(text))]); err == nil && len(text) > 4 && text[4] == '-' {
		return lower && year > firstYear || !lower && year <= lastYear
	}
	// A time before now, such as now() - interval '30 days'; or now itself, for
	// a column that can lie ahead.
	past := value.Kind == "A_Expr" && value.Name("name") == "-" && isNow(value.Get("lexpr"))
	if name, args := value.Name("funcname"), value.List("args"); (name == "date" || name == "datetime") && len(args) == 2 {
		start, _ := args[0].Constant()
		shift, _ := args[1].Constant()
		past = start == "now" && strings.HasPrefix(shift, "-") // as SQLite writes it
	}
	if past && lower {
		return !value.Any(func(n sqltree.Node) bool {
			span, _ := n.Constant()
			span = strings.TrimPrefix(span, "-")
			return strings.Contains(span, "year") && len(strings.TrimLeft(span, "0123456789")) < len(span)-1
		})
	}
	recorded := column.Kind == "ColumnRef" && (strings.HasPrefix(columnName(column), "created") || strings.HasPrefix(columnName(column), "updated"))
	return past || isNow(value) && (lower || !recorded)
}

func isNow(n sqltree.Node) bool {
	n = uncast(n)
	if args := n.List("args"); n.Name("funcname") == "date_trunc" && len(args) == 2 {
		return isNow(args[1])
	}
	if name, args := n.Name("funcname"), n.List("args"); (name == "date" || name == "datetime") && len(args) == 1 { // SQLite's
		text, _ := args[0].Constant()
		return text == "now"
	}
	return n.Kind == "SQLValueFunction" && !strings.Contains(n.Text("op"), "USER") || n.Name("funcname") == "now"
}

func uncast(n sqltree.Node) sqltree.Node {
	for n.Kind == "TypeCast" {
		n = n.Get("arg")
	}
	return n
}

func number(n sqltree.Node) (float64, bool) {
	text, _ := uncast(n).Constant()
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil
}
