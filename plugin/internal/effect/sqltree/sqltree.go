// Package sqltree parses SQL with PostgreSQL's own grammar.
//
// A [Node] is untyped on purpose: a walk over [Node.Children] visits every node,
// including kinds that a later grammar adds, so callers can refuse what they do
// not know. Kinds and field names are those of PostgreSQL's parsenodes.h.
package sqltree

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// A Statement is one statement of a text.
type Statement struct {
	Node
	SQL string
	// Replaces says that rows which collide with its own are deleted, as by SQLite's OR REPLACE.
	Replaces bool
}

// Parse returns the statements of text.
func Parse(text string) ([]Statement, error) {
	if err := checkLimits(text); err != nil {
		return nil, err
	}
	encoded, err := parseToJSON(text)
	if err != nil {
		return nil, err
	}
	var parsed struct {
		Stmts []struct {
			Stmt  any `json:"stmt"`
			Start int `json:"stmt_location"`
			Size  int `json:"stmt_len"`
		} `json:"stmts"`
	}
	if err := json.Unmarshal([]byte(encoded), &parsed); err != nil {
		return nil, errors.New("it is nested too deeply")
	}
	statements := make([]Statement, len(parsed.Stmts))
	for i, s := range parsed.Stmts {
		sql := text[s.Start:]
		if s.Size > 0 {
			sql = sql[:s.Size]
		}
		statements[i] = Statement{Node: wrap(s.Stmt), SQL: sql}
	}
	return statements, nil
}

// Expression parses one expression, such as "balance >= 0".
func Expression(text string) (Node, error) {
	statements, err := Parse("SELECT (" + text + "\n)")
	if err != nil {
		return Node{}, err
	}
	if len(statements) != 1 || len(statements[0].Children()) != 1 {
		return Node{}, errors.New("it is not one expression")
	}
	return statements[0].Children()[0].Get("val"), nil
}

// A Node is one node of a parse tree. Its zero value is an absent one.
type Node struct {
	Kind   string // "" where the field of the parent fixes the kind
	fields map[string]any
}

func wrap(value any) Node {
	fields, _ := value.(map[string]any)
	if len(fields) == 1 {
		for kind, inner := range fields {
			if inner, ok := inner.(map[string]any); ok && kind[0] >= 'A' && kind[0] <= 'Z' {
				return Node{kind, inner}
			}
		}
	}
	return Node{fields: fields}
}

// ID tells the nodes of a tree apart.
func (n Node) ID() uintptr { return reflect.ValueOf(n.fields).Pointer() }

// Exists reports whether the node is present.
func (n Node) Exists() bool { return n.fields != nil }

// Has reports whether a field is set. False and zero are never set.
func (n Node) Has(field string) bool { return n.fields[field] != nil }

// Get returns the node in a field.
func (n Node) Get(field string) Node { return wrap(n.fields[field]) }

// Text returns the string, number or enumeration value in a field.
func (n Node) Text(field string) string {
	switch value := n.fields[field].(type) {
	case string:
		return value
	case float64:
		return fmt.Sprintf("%.0f", value)
	}
	return ""
}

// List returns the nodes in a field that holds a list.
func (n Node) List(field string) []Node {
	if inner := n.Get(field); inner.Kind == "List" {
		return inner.List("items")
	}
	items, _ := n.fields[field].([]any)
	nodes := make([]Node, len(items))
	for i, item := range items {
		nodes[i] = wrap(item)
	}
	return nodes
}

// Names returns the parts of a qualified name; a star is "*".
func (n Node) Names(field string) []string {
	var names []string
	for _, part := range n.List(field) {
		if part.Kind == "A_Star" {
			names = append(names, "*")
		} else {
			names = append(names, part.Text("sval"))
		}
	}
	return names
}

// Name returns a function's, operator's or type's name, without pg_catalog.
func (n Node) Name(field string) string {
	names := n.Names(field)
	if len(names) == 2 && names[0] == "pg_catalog" {
		names = names[1:]
	}
	return qualify(names)
}

// Children returns the nodes just below, but for those in the given fields.
func (n Node) Children(except ...string) []Node {
	var children []Node
	for _, field := range slices.Sorted(maps.Keys(n.fields)) {
		if slices.Contains(except, field) {
			continue
		}
		switch n.fields[field].(type) {
		case map[string]any:
			child := n.Get(field)
			if n.Kind == "SelectStmt" && (field == "larg" || field == "rarg") {
				child.Kind = "SelectStmt"
			}
			children = append(children, child)
		case []any:
			children = append(children, n.List(field)...)
		}
	}
	return children
}

// Any reports whether test holds for the node or for one below it.
func (n Node) Any(test func(Node) bool) bool {
	return test(n) || slices.ContainsFunc(n.Children(), func(child Node) bool { return child.Any(test) })
}

// Table returns the name of a RangeVar's table. The schema public is left out.
func (n Node) Table() string {
	if schema := n.Text("schemaname"); schema != "" && schema != "public" {
		return qualify([]string{schema, n.Text("relname")})
	}
	return qualify([]string{n.Text("relname")})
}

// Alias returns the name by which columns refer to an item of a FROM clause.
func (n Node) Alias() string {
	if n.Has("alias") {
		return n.Get("alias").Text("aliasname")
	}
	return n.Text("relname")
}

// qualify joins names with dots, and quotes a name that has one.
func qualify(names []string) string {
	for i, name := range names {
		if strings.ContainsAny(name, `."`) {
			names[i] = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
	}
	return strings.Join(names, ".")
}

// Constant returns the value of an A_Const, and its kind: "number", "string",
// "bool" or "null". The kind is "" for any other node.
func (n Node) Constant() (value, kind string) {
	switch {
	case n.Kind != "A_Const":
	case n.Has("isnull"):
		return "", "null"
	case n.Has("sval"):
		return n.Get("sval").Text("sval"), "string"
	case n.Has("boolval"):
		return fmt.Sprint(n.Get("boolval").Has("boolval")), "bool"
	case n.Has("fval"):
		return n.Get("fval").Text("fval"), "number"
	case n.Get("ival").Has("ival"):
		return n.Get("ival").Text("ival"), "number"
	case n.Has("ival"):
		return "0", "number"
	}
	return "", ""
}
