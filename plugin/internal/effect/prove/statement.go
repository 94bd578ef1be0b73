package prove

import (
	"fmt"
	"maps"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/effect/sqltree"
)

// These bound a script, and so the time spent before the solver's own limit.
const (
	maxTerms   = 50_000
	maxSources = 100 // times that tables with rules are read
)

func (t *translation) checkSize() {
	if len(t.lines) > maxTerms {
		t.fail("the statement needs more than %d terms", maxTerms)
	}
}

func (t *translation) walk(n sqltree.Node) {
	if t.checkSize(); t.err != nil {
		return
	}
	switch n.Kind {
	case "SelectStmt":
		t.query(nil, n.List("fromClause"), n.Get("whereClause"))
	case "UpdateStmt", "DeleteStmt":
		t.change(n)
	case "InsertStmt":
		t.insert(n)
	case "MergeStmt":
		if tb := t.table(n.Get("relation").Table()); tb != nil && len(tb.rules) > 0 {
			t.fail("MERGE into %s is not proved; use INSERT, UPDATE or DELETE", tb.name)
		}
	case "RangeVar": // anywhere but plainly in a FROM clause, as in TRUNCATE
		t.query(nil, []sqltree.Node{n}, sqltree.Node{})
	}
	for _, child := range n.Children("fromClause", "usingClause", "lockingClause") {
		t.walk(child)
	}
}

// A source is a table in a FROM clause, and the join conditions that hold
// wherever a row of it takes part.
type source struct {
	table      *table
	row        row
	conditions []string
}

// query obliges each table of a FROM clause to stay in scope. It returns the
// scene of the WHERE clause, and what holds there.
func (t *translation) query(target []row, from []sqltree.Node, where sqltree.Node) (scene, []string) {
	s := scene{translation: t, rows: target}
	var sources []source
	for _, item := range from {
		sources = append(sources, s.sources(item)...)
	}
	for _, source := range sources {
		s.rows = append(s.rows, source.row)
	}
	holds := s.conjuncts(where)
	for _, source := range sources {
		t.oblige("reads only rows of %s with %s", source.table, slices.Concat(holds, source.conditions), t.rules(source.table, source.row, false), source.row, row{})
	}
	return s, holds
}

func (s *scene) sources(item sqltree.Node) []source {
	if item.Kind == "RangeVar" && s.table(item.Table()) != nil {
		if s.reads++; s.reads > maxSources {
			s.fail("the statement reads tables with rules more than %d times", maxSources)
			return nil
		}
	}
	if item.Kind == "RangeVar" && !item.Get("alias").Has("colnames") {
		if tb := s.table(item.Table()); tb != nil {
			return []source{{table: tb, row: s.row(tb, item.Alias(), false)}}
		}
		return nil
	}
	if item.Kind == "RangeVar" { // its columns have other names, so nothing is known of them
		if tb := s.table(item.Table()); tb != nil {
			r := s.row(tb, "", false)
			s.oblige("reads only rows of %s with %s", tb, nil, s.rules(tb, r, false), r, row{})
		}
		return nil
	}
	if item.Kind != "JoinExpr" {
		s.walk(item)
		return nil
	}
	left, right, kind := s.sources(item.Get("larg")), s.sources(item.Get("rarg")), item.Text("jointype")
	if s.walk(item.Get("quals")); s.err != nil {
		return nil
	}
	s.qualified = s.qualified || kind != "JOIN_INNER" && !item.Has("quals")
	both, inner := slices.Concat(left, right), scene{translation: s.translation, qualified: s.qualified}
	for _, source := range both {
		inner.rows = append(inner.rows, source.row)
	}
	on := inner.conjuncts(item.Get("quals"))
	for i := range both {
		if kind == "JOIN_INNER" || kind == "JOIN_LEFT" && i >= len(left) || kind == "JOIN_RIGHT" && i < len(left) {
			both[i].conditions = slices.Concat(both[i].conditions, on)
		}
	}
	if item.Has("alias") { // it hides the names inside from the rest of the query
		for _, source := range both {
			s.oblige("reads only rows of %s with %s", source.table, source.conditions, s.rules(source.table, source.row, false), source.row, row{})
		}
		return nil
	}
	return both
}

func (t *translation) change(n sqltree.Node) {
	tb := t.table(n.Get("relation").Table())
	var target []row
	if tb != nil {
		target = []row{t.row(tb, n.Get("relation").Alias(), true)}
	}
	s, holds := t.query(target, slices.Concat(n.List("fromClause"), n.List("usingClause")), n.Get("whereClause"))
	if tb != nil {
		s.update(tb, target[0], holds, n.List("targetList"))
	}
}

// update obliges a change of the row old, under the given conditions.
func (s scene) update(tb *table, old row, holds []string, targets []sqltree.Node) {
	s.oblige("changes only rows of %s with %s", tb, holds, s.rules(tb, old, false), old, row{})
	if len(targets) == 0 {
		return
	}
	for _, before := range s.rules(tb, old, true) {
		holds = append(slices.Clip(holds), before.term)
	}
	next := row{old.alias, maps.Clone(old.values)}
	for _, target := range targets {
		s.assign(tb, next, target, target.Get("val"))
	}
	s.oblige("leaves each row of %s with %s", tb, holds, s.rules(tb, next, true), old, next)
}

func (s scene) assign(tb *table, r row, target, expr sqltree.Node) {
	c, ok := tb.columns[target.Text("name")]
	if !ok {
		return
	}
	if expr.Kind == "SetToDefault" {
		expr = c.fallback
	}
	if target.Has("indirection") {
		expr = sqltree.Node{}
	}
	r.values[target.Text("name")] = s.store(s.expr(expr), c)
}

func (t *translation) insert(n sqltree.Node) {
	tb := t.table(n.Get("relation").Table())
	if tb == nil {
		return
	}
	// Without a list of columns, or from a query, the values are not known.
	lists, columns, s := n.Get("selectStmt").List("valuesLists"), n.List("cols"), scene{translation: t}
	if len(lists) == 0 {
		lists = []sqltree.Node{{}}
	}
	for _, list := range lists {
		added, values := row{"excluded", map[string]value{}}, list.List("items")
		for _, name := range slices.Sorted(maps.Keys(tb.columns)) {
			if c := tb.columns[name]; len(columns) > 0 {
				added.values[name] = t.store(s.expr(c.fallback), c)
			} else {
				added.values[name] = t.fresh(c, !c.notNull)
			}
		}
		// A value such as (x).* stands for several.
		spreads := slices.ContainsFunc(values, func(v sqltree.Node) bool { return v.Kind == "A_Indirection" })
		for i, target := range columns {
			var expr sqltree.Node
			if len(values) == len(columns) && !spreads {
				expr = values[i]
			}
			s.assign(tb, added, target, expr)
		}
		t.oblige("adds only rows of %s with %s", tb, nil, t.rules(tb, row{values: added.values}, true), row{}, added)
		if conflict := n.Get("onConflictClause"); conflict.Text("action") == "ONCONFLICT_UPDATE" {
			t.upsert(tb, n.Get("relation").Alias(), added, conflict)
		}
		if t.checkSize(); t.err != nil {
			return
		}
	}
}

func (t *translation) upsert(tb *table, alias string, added row, conflict sqltree.Node) {
	old := t.row(tb, alias, true)
	s := scene{translation: t, rows: []row{old, added}}
	holds := s.conjuncts(conflict.Get("whereClause"))
	for _, element := range conflict.Get("infer").List("indexElems") {
		// The index may treat nulls as equal.
		if a, ok := old.values[element.Text("name")]; ok && a.sort != opaque && !element.Has("collation") && !element.Has("opclass") {
			b := added.values[element.Text("name")]
			holds = append(holds, t.or(t.isTrue(s.compare("=", a, b)), t.and(a.null, b.null)))
		}
	}
	s.update(tb, old, holds, conflict.List("targetList"))
}

// oblige adds goals, each to be shown with the columns that its rule names.
func (t *translation) oblige(format string, tb *table, assumptions []string, goals []goal, before, after row) {
	for _, g := range goals {
		o := obligation{rule: fmt.Sprintf(format, tb.name, g.text), assumptions: assumptions, goal: g.term}
		for _, name := range g.columns {
			old, existed := before.values[name]
			if existed {
				o.witness = append(o.witness, shown{name + " = ", old})
			}
			if next, ok := after.values[name]; ok && !existed {
				o.witness = append(o.witness, shown{name + " = ", next})
			} else if ok && next != old {
				o.witness = append(o.witness, shown{"then " + name + " = ", next})
			}
		}
		t.obligations = append(t.obligations, o)
	}
}
