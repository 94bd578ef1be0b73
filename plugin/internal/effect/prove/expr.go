package prove

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/effect/sqltree"
)

// A scene is where an expression is translated.
type scene struct {
	*translation
	rows []row
	// rule is the text of the rule being translated, or "" for a statement. A
	// rule may name the task's values, and must be understood whole.
	rule string
	// qualified says that a bare name may be a merged column of an outer join.
	qualified bool
}

// conjuncts returns terms that all hold just when the condition is true.
func (s scene) conjuncts(n sqltree.Node) (terms []string) {
	switch {
	case !n.Exists():
	case n.Text("boolop") == "AND_EXPR":
		for _, part := range n.List("args") {
			terms = append(terms, s.conjuncts(part)...)
		}
	default:
		terms = append(terms, s.isTrue(s.truth(n)))
	}
	return terms
}

func (s scene) truth(n sqltree.Node) value {
	v := s.expr(n)
	if v.sort != boolean {
		s.unknown("a condition that is not true or false")
	}
	return s.as(v, boolean)
}

func (s scene) unknown(what string) value {
	if s.rule != "" {
		s.fail("the rule %q has %s, which the prover cannot follow", s.rule, what)
	}
	return s.fresh(column{}, true)
}

func known(term string) value { return value{sort: boolean, null: "false", term: term} }

func (s scene) expr(n sqltree.Node) value {
	switch n.Kind {
	case "A_Const":
		return s.constant(n)
	case "ColumnRef":
		return s.column(n.Names("fields"))
	case "ParamRef":
		if i, _ := strconv.Atoi(n.Text("number")); s.rule == "" && i >= 1 && i <= len(s.problem.Parameters) {
			return s.given(s.problem.Parameters[i-1])
		}
	case "BoolExpr":
		var parts []value
		for _, part := range n.List("args") {
			parts = append(parts, s.truth(part))
		}
		return s.logic(n.Text("boolop"), parts...)
	case "NullTest":
		v := s.expr(n.Get("arg"))
		if v.sort == opaque { // a row can be neither null nor not null
			return s.as(s.unknown("a test of such a value"), boolean)
		}
		if n.Text("nulltesttype") == "IS_NULL" {
			return known(v.null)
		}
		return known(s.not(v.null))
	case "BooleanTest":
		v, test := s.truth(n.Get("arg")), n.Text("booltesttype")
		term := map[string]string{"TRUE": s.isTrue(v), "FALSE": s.isFalse(v), "UNKNOWN": v.null}[test[strings.LastIndexByte(test, '_')+1:]]
		if strings.HasPrefix(test, "IS_NOT_") {
			term = s.not(term)
		}
		return known(term)
	case "A_Expr":
		return s.operation(n)
	case "TypeCast": // only of a literal that it leaves as it is
		c, v := typeOf(n.Get("typeName")), s.expr(n.Get("arg"))
		if c.sort != opaque && !c.trims && (v.sort == untyped || v.constant != nil && c.sort == numeric) {
			return s.store(v, c)
		}
	case "CaseExpr", "CoalesceExpr", "MinMaxExpr":
		return s.choice(n)
	case "FuncCall":
		if args := n.List("args"); n.Name("funcname") == "abs" && len(args) == 1 {
			if v := s.expr(args[0]); v.sort == numeric {
				return s.pick(s.apply("Bool", "<", v.term, "0.0"), s.arithmetic("-", s.zero(), v), v)
			}
		}
	}
	return s.unknown("a " + n.Kind)
}

func (scene) zero() value {
	v, _ := number("0")
	return v
}

func (s scene) constant(n sqltree.Node) value {
	switch text, kind := n.Constant(); kind {
	case "null":
		return s.given(nil)
	case "string":
		return s.given(text)
	case "bool":
		return known(text)
	default:
		if v, ok := number(text); ok {
			return v
		}
	}
	return s.unknown("such a number")
}

// given translates a JSON value, as a driver would send it: as text.
func (s scene) given(v any) value {
	switch v := v.(type) {
	case nil:
		return value{sort: untyped, null: "true"}
	case bool:
		return known(strconv.FormatBool(v))
	case string, json.Number:
		return value{sort: untyped, null: "false", text: new(fmt.Sprint(v))}
	}
	return s.unknown("a list or an object")
}

func (s scene) column(names []string) value {
	name := names[len(names)-1]
	if s.rule != "" && len(names) == 2 && names[0] == "task" {
		v := s.problem.Task[name]
		if v == nil && !s.checking {
			s.fail("the rule %q needs the task's attribute %s", s.rule, name)
		}
		return s.given(v)
	}
	var found []value
	for _, r := range s.rows {
		v, ok := r.values[name]
		if ok && (len(names) == 1 && !s.qualified && r.alias != "excluded" || len(names) == 2 && names[0] == r.alias && s.rule == "") {
			found = append(found, v)
		}
	}
	if len(found) != 1 || found[0].sort == opaque {
		return s.unknown(fmt.Sprintf("the name %s, not a column of a listed type", strings.Join(names, ".")))
	}
	return found[0]
}

func (s scene) logic(operator string, parts ...value) value {
	if len(parts) == 1 && operator != "NOT_EXPR" {
		return parts[0]
	}
	var yes, no []string
	for _, part := range parts {
		yes, no = append(yes, s.isTrue(part)), append(no, s.isFalse(part))
	}
	var isTrue, isFalse string
	switch operator {
	case "AND_EXPR":
		isTrue, isFalse = s.and(yes...), s.or(no...)
	case "OR_EXPR":
		isTrue, isFalse = s.or(yes...), s.and(no...)
	default:
		isTrue, isFalse = no[0], yes[0]
	}
	return value{sort: boolean, null: s.not(s.or(isTrue, isFalse)), term: isTrue}
}

func (s scene) operation(n sqltree.Node) value {
	operator, kind := n.Name("name"), strings.TrimPrefix(n.Text("kind"), "AEXPR_")
	left := s.zero()
	if n.Has("lexpr") {
		left = s.expr(n.Get("lexpr"))
	} else if operator != "-" && operator != "+" {
		return s.unknown("the operator " + operator)
	}
	var right []value
	for _, item := range n.List("rexpr") {
		right = append(right, s.expr(item))
	}
	switch kind {
	case "OP":
		if other := s.expr(n.Get("rexpr")); slices.Contains([]string{"+", "-", "*"}, operator) {
			return s.arithmetic(operator, left, other)
		} else if slices.Contains([]string{"=", "<>", "<", "<=", ">", ">="}, operator) {
			return s.compare(operator, left, other)
		}
	case "IN":
		for i := range right {
			right[i] = s.compare("=", left, right[i])
		}
		if operator == "=" {
			return s.logic("OR_EXPR", right...)
		}
		return s.logic("NOT_EXPR", s.logic("OR_EXPR", right...))
	case "BETWEEN":
		return s.logic("AND_EXPR", s.compare(">=", left, right[0]), s.compare("<=", left, right[1]))
	case "NOT_BETWEEN":
		return s.logic("OR_EXPR", s.compare("<", left, right[0]), s.compare(">", left, right[1]))
	case "DISTINCT", "NOT_DISTINCT":
		other := s.expr(n.Get("rexpr"))
		same := s.or(s.isTrue(s.compare("=", left, other)), s.and(left.null, other.null))
		if kind == "DISTINCT" {
			same = s.not(same)
		}
		return known(same)
	}
	return s.unknown("the operator " + operator)
}
