package prove

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/groundwall/groundwall/plugin/internal/base/memo"
	"github.com/groundwall/groundwall/plugin/internal/effect/sqltree"
)

type table struct {
	name    string
	columns map[string]column
	rules   []rule
}

type rule struct {
	text  string
	expr  sqltree.Node
	scope bool
}

// table returns the rules of a table, or nil if it has none.
func (t *translation) table(name string) *table {
	spec, ok := t.problem.Tables[name]
	if known, seen := t.tables[name]; seen || !ok {
		return known
	}
	tb, err := compile(name, spec)
	if err != nil {
		t.fail("%w", err)
	}
	t.tables[name] = tb
	return tb
}

func parseTable(name string, spec Table) (*table, error) {
	tb := &table{name: name, columns: map[string]column{}}
	for _, name := range slices.Sorted(maps.Keys(spec.Columns)) {
		c, err := parseColumn(spec.Columns[name])
		if err != nil {
			return nil, fmt.Errorf("the column %s: %w", name, err)
		}
		tb.columns[name] = c
	}
	for i, text := range append([]string{spec.Scope}, spec.Invariants...) {
		if i == 0 && strings.TrimSpace(text) == "" {
			continue
		}
		expr, err := sqltree.Expression(text)
		if err != nil {
			return nil, fmt.Errorf("the rule %q: %w", text, err)
		}
		tb.rules = append(tb.rules, rule{text, expr, i == 0})
	}
	return tb, nil
}

// compiled keeps parsed tables, since each call brings the same few.
var compiled = sync.OnceValue(func() *memo.Cache[string, *table] {
	return memo.New[string](memo.Options[*table]{Capacity: 1024})
})

func compile(name string, spec Table) (*table, error) {
	key := fmt.Sprintf("%q %q", name, spec)
	if tb, ok := compiled().Get(key); ok {
		return tb, nil
	}
	tb, err := parseTable(name, spec)
	if err == nil {
		compiled().Set(key, tb)
	}
	return tb, err
}

type column struct {
	sort     sort
	scale    int  // of a number: its decimal places, or anyScale
	trims    bool // varchar(n) drops spaces past its length
	notNull  bool
	fallback sqltree.Node // its DEFAULT
}

func parseColumn(definition string) (column, error) {
	statements, err := sqltree.Parse("CREATE TABLE t (c " + definition + "\n)")
	if err != nil {
		return column{}, err
	}
	if len(statements) != 1 || len(statements[0].List("tableElts")) != 1 {
		return column{}, errors.New("it is not one type with its constraints")
	}
	def := statements[0].List("tableElts")[0]
	c := typeOf(def.Get("typeName"))
	for _, constraint := range def.List("constraints") {
		switch constraint.Text("contype") {
		case "CONSTR_NOTNULL", "CONSTR_PRIMARY":
			c.notNull = true
		case "CONSTR_DEFAULT":
			c.fallback = constraint.Get("raw_expr")
		case "CONSTR_GENERATED": // it changes without being assigned
			c.sort = opaque
		}
	}
	if def.Has("collClause") { // it may make different strings equal
		c.sort = opaque
	}
	return c, nil
}

func typeOf(name sqltree.Node) column {
	modifiers := name.List("typmods")
	if name.Has("arrayBounds") {
		return column{}
	}
	switch name.Name("names") {
	case "int2", "int4", "int8", "smallserial", "serial", "bigserial":
		return column{sort: numeric}
	case "numeric":
		if len(modifiers) == 0 {
			return column{sort: numeric, scale: anyScale}
		}
		if len(modifiers) == 1 {
			return column{sort: numeric}
		}
		text, _ := modifiers[1].Constant()
		if scale, err := strconv.Atoi(text); err == nil && scale >= 0 {
			return column{sort: numeric, scale: scale}
		}
	case "text", "varchar":
		return column{sort: textual, trims: len(modifiers) > 0}
	case "uuid":
		return column{sort: uuid}
	case "bool":
		return column{sort: boolean}
	}
	return column{}
}

// A row is the symbolic values of one table's columns.
type row struct {
	alias  string
	values map[string]value
}

// row makes an arbitrary row. Unless it is stored, it may be the nulls that an
// outer join makes up.
func (t *translation) row(tb *table, alias string, stored bool) row {
	r := row{alias, map[string]value{}}
	for _, name := range slices.Sorted(maps.Keys(tb.columns)) {
		c := tb.columns[name]
		r.values[name] = t.fresh(c, !stored || !c.notNull)
	}
	return r
}

// A goal is one part of a rule, as it applies to a row.
type goal struct {
	rule
	term    string
	columns []string
}

// rules returns the scope's parts for a row, and the invariants' too if asked.
func (t *translation) rules(tb *table, r row, invariants bool) (goals []goal) {
	for _, rule := range tb.rules {
		if !rule.scope && !invariants {
			continue
		}
		var columns []string
		rule.expr.Any(func(n sqltree.Node) bool {
			if names := n.Names("fields"); n.Kind == "ColumnRef" && len(names) == 1 && !slices.Contains(columns, names[0]) {
				columns = append(columns, names[0])
			}
			return false
		})
		for _, term := range (scene{t, []row{r}, rule.text, false}).conjuncts(rule.expr) {
			goals = append(goals, goal{rule, term, columns})
		}
	}
	return goals
}
