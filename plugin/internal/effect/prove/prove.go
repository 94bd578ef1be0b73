// Package prove shows, with the Z3 solver, that SQL keeps a table's rules for
// every row that it could touch, whatever the table holds.
//
// A statement becomes obligations of the form "these assumptions imply this
// goal", over one symbolic row and SQL's three-valued logic. What the
// translation does not understand becomes a value about which nothing is known.
// So a proof always holds, while a counterexample may be one that cannot occur.
// The proof is about the statement: triggers, views and rules are not seen.
package prove

import (
	"context"
	"fmt"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/effect/sqltree"
)

// A Table is what a contract says of one table.
type Table struct {
	// Columns holds definitions as in CREATE TABLE: "integer not null".
	Columns map[string]string `json:"columns"`
	// Scope holds for every row that is read or changed, before and after.
	Scope string `json:"scope"`
	// Invariants hold for a row after a change, if they all held before it.
	Invariants []string `json:"invariants"`
}

// A Problem is a text of SQL and the rules that it must keep.
type Problem struct {
	SQL        string           `json:"sql"`
	Parameters []any            `json:"parameters"` // $1, $2 and so on
	Tables     map[string]Table `json:"tables"`
	// Task holds the values that rules name as task.NAME.
	Task map[string]any `json:"task"`
	// Thorough sends every obligation to the solver, even an evident one.
	Thorough bool `json:"thorough"`
}

// The results of a proof.
const (
	Proved      = "proved"
	Refuted     = "refuted"
	Unknown     = "unknown"     // the statement or the solver's answer is not clear
	Unavailable = "unavailable" // the solver does not run
)

// An Answer is the outcome of a proof.
type Answer struct {
	Result string `json:"result"`
	// Reason names the rule that is not kept, or says why nothing is known.
	Reason string `json:"reason,omitempty"`
	// Counterexample gives the columns of a row for which the rule fails.
	Counterexample string `json:"counterexample,omitempty"`
}

// Prove decides a problem. It never answers Proved without a solver at hand, so
// that a missing one shows at once and not on some later, harder statement.
func (s *Solver) Prove(ctx context.Context, problem Problem) Answer {
	if _, err := s.path(); err != nil {
		return Answer{Result: Unavailable, Reason: err.Error()}
	}
	t, err := translate(problem)
	if err != nil {
		return Answer{Result: Unknown, Reason: err.Error()}
	}
	open := t.obligations
	if !problem.Thorough {
		open = slices.DeleteFunc(open, t.evident)
	}
	if len(open) == 0 {
		return Answer{Result: Proved}
	}
	return s.decide(ctx, t.script, open)
}

// Check reports what is wrong with a table's rules, if anything.
func (t Table) Check() error {
	tr := newTranslation(Problem{Tables: map[string]Table{"t": t}})
	tr.checking = true
	if table := tr.table("t"); table != nil {
		tr.rules(table, tr.row(table, "t", true), true)
	}
	return tr.err
}

type obligation struct {
	rule        string // a sentence's end: "keeps balance >= 0 in accounts"
	assumptions []string
	goal        string
	witness     []shown
}

// shown is a column that a counterexample gives.
type shown struct {
	label string
	value value
}

type translation struct {
	*script
	problem     Problem
	tables      map[string]*table
	obligations []obligation
	reads       int
	checking    bool // there is no task: its values are unknown
	err         error
}

func newTranslation(problem Problem) *translation {
	return &translation{script: newScript(), problem: problem, tables: map[string]*table{}}
}

func translate(problem Problem) (*translation, error) {
	statements, err := sqltree.Parse(problem.SQL)
	if err != nil {
		return nil, fmt.Errorf("the statement does not parse: %w", err)
	}
	t := newTranslation(problem)
	for _, statement := range statements {
		t.walk(statement.Node)
	}
	t.checkSize()
	return t, t.err
}

func (t *translation) fail(format string, args ...any) {
	if t.err == nil {
		t.err = fmt.Errorf(format, args...)
	}
}
