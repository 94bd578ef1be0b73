// Package query says what a statement of PostgreSQL or SQLite can do, from its text alone.
//
// It knows the kinds of node and the built-in functions that only read or
// compute, and lists anything else. What the database adds to a statement
// (triggers, rules, views, cascades) is for a dry run to find.
package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/effect/sqltree"
)

// Facts are everything that a text of SQL can do.
type Facts struct {
	Reads  []string `json:"reads"`
	Writes []Write  `json:"writes"`
	// Locks are the tables whose rows a query locks, as with FOR UPDATE.
	Locks []string `json:"locks"`
	// Functions are those called that are not known to be free of effects.
	Functions []string `json:"functions"`
	// Commands are statements other than queries and changes of rows, by the
	// name of their node: DropStmt, CopyStmt.
	Commands []string `json:"commands"`
	// Unknown says, in sentences, what could not be analysed.
	Unknown []string `json:"unknown"`
}

// A Write is one change to the rows of a table.
type Write struct {
	Table     string `json:"table"`
	Operation string `json:"operation"` // insert, update or delete
	Bound     Bound  `json:"bound"`
	// Rows counts the rows that an insert spells out; it is 0 for a query.
	Rows int `json:"rows"`
	// Sets lists the columns that an update assigns.
	Sets []string `json:"sets"`
	// Pinned lists the columns that the condition holds to a single value.
	Pinned []string `json:"pinned"`
}

// Analyze returns the facts of one or more statements. A text that PostgreSQL
// could not run is read as SQLite's.
func Analyze(text string) Facts {
	statements, err := sqltree.Parse(text)
	if err == nil && !sqltree.HasBackticks(statements) {
		return analyze(statements, nil)
	}
	statements, notSQLite := sqltree.ParseSQLite(text, false)
	if notSQLite != nil {
		notSQLite = fmt.Errorf("the statement does not parse as PostgreSQL, nor as a common form of SQLite: %w", cmp.Or(err, notSQLite))
	}
	return analyze(statements, notSQLite)
}

// AnalyzeSQLite is [Analyze] for a text that SQLite will run. The two end
// comments and strings in different places, and fold names differently.
func AnalyzeSQLite(text string) Facts {
	statements, err := sqltree.ParseSQLite(text, true)
	if err != nil {
		err = fmt.Errorf("the statement does not parse as a common form of SQLite: %w", err)
	}
	return analyze(statements, err)
}

func analyze(statements []sqltree.Statement, unreadable error) Facts {
	a := &analysis{Facts: Facts{[]string{}, []Write{}, []string{}, []string{}, []string{}, []string{}}}
	switch {
	case unreadable != nil:
		a.unknown("%v", unreadable)
	case len(statements) == 0:
		a.unknown("there is no statement")
	}
	for i, statement := range statements {
		// A dry run could not follow a transaction that ends halfway.
		switch kind := statement.Text("kind"); {
		case statement.Kind != "TransactionStmt":
			a.statement(statement.Node)
			if statement.Replaces {
				a.replace()
			}
		case i == 0 && (kind == "TRANS_STMT_BEGIN" || kind == "TRANS_STMT_START"):
		case i == len(statements)-1 && (kind == "TRANS_STMT_COMMIT" || kind == "TRANS_STMT_ROLLBACK"):
		default:
			a.unknown("transaction control is analysed only as a first BEGIN and a last COMMIT or ROLLBACK")
		}
	}
	tables := slices.Clone(a.Reads)
	for _, w := range a.Writes {
		note(&tables, w.Table)
	}
	if max(len(tables), len(a.Functions), len(a.scalars)) >= maxNames {
		a.Reads, a.Functions = a.Reads[:0], a.Functions[:0]
		a.unknown("the text names %d or more tables or functions", maxNames)
	}
	return a.Facts
}

type analysis struct {
	Facts
	scalars []string // aliases of functions in FROM clauses, and their columns as alias.column
}

// maxNames bounds each list of facts. A full one makes the text unknown.
const maxNames = 1000

func note(list *[]string, item string) {
	if len(*list) < maxNames && !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}

func (a *analysis) unknown(format string, args ...any) {
	note(&a.Unknown, fmt.Sprintf("%.240s", fmt.Sprintf(format, args...)))
}

func (a *analysis) statement(n sqltree.Node) {
	switch n.Kind {
	case "VariableShowStmt":
	case "ExplainStmt": // with ANALYZE it runs the statement
		a.statement(n.Get("query"))
	case "TruncateStmt":
		for _, table := range n.List("relations") {
			a.write(table, "delete", Unbounded, nil)
		}
		if n.Text("behavior") == "DROP_CASCADE" {
			a.unknown("TRUNCATE with CASCADE empties tables that it does not name")
		}
	case "SelectStmt", "InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt":
		n.Any(func(n sqltree.Node) bool {
			if n.Kind == "RangeFunction" && len(a.scalars) < maxNames {
				a.scalars = append(a.scalars, scalarAliases(n)...)
			}
			return false
		})
		a.walk(n, ctes{judged: map[subquery]Bound{}})
	default:
		note(&a.Commands, n.Kind)
	}
}

func (a *analysis) walk(n sqltree.Node, scope ctes) {
	if with := n.Get("withClause"); with.Exists() {
		inner := scope.enter(n)
		for i, cte := range with.List("ctes") {
			visible := inner.first(len(scope.list) + i)
			if with.Has("recursive") {
				visible = inner
			}
			a.walk(cte, visible)
		}
		scope = inner
	}
	a.visit(n, scope)
	for _, child := range n.Children("withClause", "lockingClause") {
		a.walk(child, scope)
	}
}

func (a *analysis) visit(n sqltree.Node, scope ctes) {
	switch n.Kind {
	case "SelectStmt":
		if n.Has("intoClause") {
			note(&a.Commands, "CreateTableAsStmt")
		}
		for _, clause := range n.List("lockingClause") {
			a.lock(n.List("fromClause"), clause.List("lockedRels"), scope)
		}
	case "InsertStmt":
		a.insert(n, scope)
	case "UpdateStmt", "DeleteStmt":
		from, where := slices.Concat(n.List("fromClause"), n.List("usingClause")), n.Get("whereClause")
		bound := boundOf(n.Get("relation"), from, where, scope)
		w := a.write(n.Get("relation"), strings.ToLower(strings.TrimSuffix(n.Kind, "Stmt")), bound, n.List("targetList"))
		if len(from) == 0 {
			w.Pinned = pinned(where)
		}
	case "MergeStmt":
		a.merge(n, scope)
	case "RangeVar":
		if _, _, ok := scope.find(n); !ok {
			note(&a.Reads, n.Table())
		}
	case "FuncCall":
		if !a.numbersRow(n) {
			a.function(n.Name("funcname"))
		}
	case "A_Indirection": // (x).f is f(x), if x has no field f
		for _, step := range n.List("indirection") {
			if step.Kind == "String" {
				a.function(step.Text("sval"))
			}
		}
	case "ColumnRef": // and so is x.f
		if names := n.Names("fields"); len(names) == 2 && slices.Contains(a.scalars, names[0]) &&
			!slices.Contains(a.scalars, names[0]+"."+names[1]) &&
			!slices.Contains([]string{"*", "key", "value", "ordinality", names[0]}, names[1]) {
			a.function(names[1])
		}
	case "A_Expr", "SubLink", "SortBy":
		for _, field := range []string{"name", "operName", "useOp"} {
			if name := n.Name(field); strings.Contains(name, ".") {
				a.unknown("the operator %s is not built in", name)
			}
		}
	default:
		if n.Kind != "" && !plainKinds[n.Kind] {
			a.unknown("%s is not analysed", n.Kind)
		}
	}
}

// scalarAliases returns the names under which a function's result may be a bare
// value rather than a row.
func scalarAliases(n sqltree.Node) []string {
	if n.Has("alias") && !n.Get("alias").Has("colnames") && !n.Has("coldeflist") {
		return []string{n.Alias()}
	}
	var aliases []string
	for _, column := range n.Get("alias").Names("colnames") {
		aliases = append(aliases, n.Alias(), n.Alias()+"."+column)
	}
	for _, item := range n.List("functions") {
		if names := item.List("items")[0].Names("funcname"); len(names) > 0 && !n.Has("alias") {
			aliases = append(aliases, names[len(names)-1])
		}
	}
	return aliases
}

// numbersRow reports whether a call takes the next id of a table that the
// statement inserts into, as the column's default would.
func (a *analysis) numbersRow(call sqltree.Node) bool {
	if call.Name("funcname") != "nextval" || len(call.List("args")) != 1 {
		return false
	}
	sequence, _ := uncast(call.List("args")[0]).Constant()
	return slices.ContainsFunc(a.Writes, func(w Write) bool { return w.Operation == "insert" && sequence == w.Table+"_id_seq" })
}

func (a *analysis) function(name string) {
	if !pureFunctions[name] {
		note(&a.Functions, name)
	}
}

func (a *analysis) write(table sqltree.Node, operation string, bound Bound, targets []sqltree.Node) *Write {
	w := Write{Table: table.Table(), Operation: operation, Bound: bound, Sets: []string{}, Pinned: []string{}}
	for _, target := range targets {
		w.Sets = append(w.Sets, target.Text("name"))
	}
	a.Writes = append(a.Writes, w)
	return &a.Writes[len(a.Writes)-1]
}

func (a *analysis) insert(n sqltree.Node, scope ctes) {
	a.write(n.Get("relation"), "insert", Equality, nil).Rows = len(n.Get("selectStmt").List("valuesLists"))
	if conflict := n.Get("onConflictClause"); conflict.Text("action") == "ONCONFLICT_UPDATE" {
		// It updates at most one row for each that it is given.
		bound := Equality
		if n.Has("selectStmt") {
			bound = rowsBound(n.Get("selectStmt"), scope)
		}
		a.write(n.Get("relation"), "update", bound, conflict.List("targetList"))
	}
}

// replace adds the rows that the last write deletes: those that its own collide with.
func (a *analysis) replace() {
	if len(a.Writes) == 0 {
		return
	}
	last := a.Writes[len(a.Writes)-1]
	if last.Operation == "insert" && last.Rows == 0 {
		last.Bound = Unbounded
	}
	a.Writes = append(a.Writes, Write{Table: last.Table, Operation: "delete", Bound: last.Bound, Sets: []string{}, Pinned: []string{}})
}

// lock notes the tables of a FROM clause that a locking clause reaches: those that it names, or else all.
func (a *analysis) lock(from, named []sqltree.Node, scope ctes) {
	for _, item := range from {
		_, _, isQuery := scope.find(item)
		switch {
		case item.Kind == "JoinExpr":
			a.lock([]sqltree.Node{item.Get("larg"), item.Get("rarg")}, named, scope)
		case item.Kind == "RangeTableSample":
			a.lock([]sqltree.Node{item.Get("relation")}, named, scope)
		case len(named) > 0 && !slices.ContainsFunc(named, func(n sqltree.Node) bool { return n.Alias() == item.Alias() }):
		case item.Kind == "RangeSubselect":
			a.lock(item.Get("subquery").List("fromClause"), nil, scope)
		case item.Kind == "RangeVar" && !isQuery:
			note(&a.Locks, item.Table())
		}
	}
}

func (a *analysis) merge(n sqltree.Node, scope ctes) {
	table := n.Get("relation")
	for _, when := range n.List("mergeWhenClauses") {
		operation := strings.ToLower(strings.TrimPrefix(when.Text("commandType"), "CMD_"))
		switch {
		case operation == "nothing":
		case operation == "insert":
			a.write(table, operation, Equality, nil)
		case when.Text("matchKind") == "MERGE_WHEN_MATCHED":
			a.write(table, operation, boundOf(table, []sqltree.Node{n.Get("sourceRelation")}, n.Get("joinCondition"), scope), when.List("targetList"))
		default:
			a.write(table, operation, Unbounded, when.List("targetList"))
		}
	}
}
