package prove

import (
	"slices"
	"strconv"

	"github.com/groundwall/groundwall/plugin/internal/effect/sqltree"
)

// unify gives values their common sort, as PostgreSQL types its literals.
func (s scene) unify(values ...value) ([]value, bool) {
	common := untyped
	for _, v := range values {
		switch {
		case v.sort == opaque, v.sort != untyped && common != untyped && v.sort != common:
			return nil, false
		case v.sort != untyped:
			common = v.sort
		}
	}
	if common == untyped {
		common = textual
	}
	unified := make([]value, len(values))
	for i, v := range values {
		unified[i] = s.as(v, common)
	}
	return unified, true
}

func (s scene) arithmetic(operator string, left, right value) value {
	both, ok := s.unify(left, right)
	if !ok || both[0].sort != numeric {
		return s.unknown("arithmetic on what is not an exact number")
	}
	left, right = both[0], both[1]
	v := value{sort: numeric, null: s.or(left.null, right.null), term: s.apply("Real", operator, left.term, right.term)}
	switch v.line = lineOf(operator, left, right); {
	case left.scale == anyScale || right.scale == anyScale:
		v.scale = anyScale
	case operator == "*":
		v.scale = left.scale + right.scale
	default:
		v.scale = max(left.scale, right.scale)
	}
	return v
}

func (s scene) compare(operator string, left, right value) value {
	both, ok := s.unify(left, right)
	if !ok || both[0].sort != numeric && operator != "=" && operator != "<>" {
		return s.as(s.unknown("a comparison of such values"), boolean)
	}
	left, right = both[0], both[1]
	v := value{sort: boolean, null: s.or(left.null, right.null)}
	switch {
	case left.constant != nil && right.constant != nil:
		holds := [...][]string{{"<", "<=", "<>"}, {"=", "<=", ">="}, {">", ">=", "<>"}}[left.constant.Cmp(right.constant)+1]
		v.term = strconv.FormatBool(slices.Contains(holds, operator))
	case operator != "=" && operator != "<>":
		v.term = s.apply("Bool", operator, left.term, right.term)
		s.noteLimit(v, operator, left, right)
	case left.text != nil && right.text != nil:
		v.term = strconv.FormatBool((left.term == right.term) == (operator == "="))
	case operator == "=":
		v.term = s.apply("Bool", "=", min(left.term, right.term), max(left.term, right.term))
	default:
		v.term = s.apply("Bool", "distinct", left.term, right.term)
	}
	return v
}

// pick returns then if the condition holds, and otherwise the other, of one sort.
func (s scene) pick(condition string, then, otherwise value) value {
	v := value{
		sort:  then.sort,
		null:  s.or(s.and(condition, then.null), s.and(s.not(condition), otherwise.null)),
		term:  s.apply(kinds[then.sort], "ite", condition, then.term, otherwise.term),
		scale: max(then.scale, otherwise.scale),
	}
	if then.scale == anyScale || otherwise.scale == anyScale {
		v.scale = anyScale
	}
	return v
}

// choice translates CASE, COALESCE, GREATEST and LEAST.
func (s scene) choice(n sqltree.Node) value {
	var (
		values     []value
		conditions []string
	)
	for _, arg := range n.List("args") {
		if n.Kind != "CaseExpr" {
			values = append(values, s.expr(arg))
			continue
		}
		if values = append(values, s.expr(arg.Get("result"))); !n.Has("arg") {
			conditions = append(conditions, s.isTrue(s.truth(arg.Get("expr"))))
		} else if subject := n.Get("arg"); subject.Kind == "ColumnRef" {
			conditions = append(conditions, s.isTrue(s.compare("=", s.expr(subject), s.expr(arg.Get("expr")))))
		} else {
			return s.unknown("a CASE on more than a column")
		}
	}
	if n.Has("defresult") {
		values = append(values, s.expr(n.Get("defresult")))
	} else if n.Kind == "CaseExpr" {
		values = append(values, s.given(nil))
	}
	values, ok := s.unify(values...)
	if !ok || n.Kind == "MinMaxExpr" && values[0].sort != numeric {
		return s.unknown("a choice among such values")
	}
	result := values[len(values)-1]
	for i, v := range slices.Backward(values[:len(values)-1]) {
		switch n.Kind {
		case "CaseExpr":
			result = s.pick(conditions[i], v, result)
		case "CoalesceExpr":
			result = s.pick(s.not(v.null), v, result)
		default: // GREATEST and LEAST pass over nulls
			wins := s.compare(map[string]string{"IS_GREATEST": ">", "IS_LEAST": "<"}[n.Text("op")], v, result)
			result = s.pick(s.or(result.null, s.isTrue(wins)), v, result)
		}
	}
	return result
}
