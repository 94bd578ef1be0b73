package prove

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
)

var accounts = Table{
	Columns: map[string]string{
		"id": "integer primary key", "tenant": "integer not null", "balance": "numeric(12,2)",
		"credit": "integer default 10", "status": "text", "frozen": "boolean",
	},
	Scope:      "tenant = task.tenant",
	Invariants: []string{"balance >= 0", "status <> 'closed' OR balance = 0", "credit > 0"},
}

func problem(sql string) Problem {
	return Problem{
		SQL: sql, Parameters: []any{json.Number("7")},
		Tables: map[string]Table{"accounts": accounts}, Task: map[string]any{"tenant": json.Number("7")},
	}
}

func solver(t *testing.T) *Solver {
	t.Helper()
	s := NewSolver(harness.Program(t, "z3"), 20*time.Second)
	t.Cleanup(s.Close)
	return s
}

const open = " AND status = 'open'"

var statements = map[string]string{
	"SELECT * FROM other": Proved,
	"SELECT * FROM accounts WHERE tenant = $1 FOR UPDATE OF accounts":                       Proved,
	"SELECT * FROM accounts WHERE tenant > 6 AND tenant < 8":                                Proved,
	"SELECT * FROM accounts a JOIN accounts b ON a.tenant = b.tenant WHERE a.tenant = '7'":  Proved,
	"SELECT * FROM other LEFT JOIN accounts a ON a.tenant = 7":                              Proved,
	"SELECT * FROM accounts a LEFT JOIN other ON a.tenant = 7":                              Refuted,
	"SELECT * FROM accounts WHERE tenant = 7 OR id = 1":                                     Refuted,
	"SELECT * FROM accounts a(tenant, x) WHERE tenant = 7":                                  Refuted,
	"SELECT * FROM accounts TABLESAMPLE SYSTEM (100)":                                       Refuted,
	"SELECT * FROM accounts, (SELECT 1 AS tenant) task WHERE accounts.tenant = task.tenant": Refuted,
	"SELECT (SELECT max(balance) FROM accounts) FROM accounts WHERE tenant = 7":             Refuted,
	"SELECT id FROM accounts WHERE tenant = 7 UNION SELECT id FROM public.accounts":         Refuted,
	"UPDATE other SET x = a.balance FROM accounts a WHERE other.id = a.id":                  Refuted,
	"UPDATE accounts SET frozen = true WHERE tenant = 7":                                    Proved,
	"UPDATE accounts SET tenant = 8 WHERE tenant = 7":                                       Refuted,
	"UPDATE accounts SET balance = balance - 5 WHERE tenant = 7 AND balance >= 5":           Proved,
	"UPDATE accounts SET balance = balance - 5 WHERE tenant = 7 AND balance > 4":            Refuted,
	"UPDATE accounts SET balance = greatest(balance - 5, 0) WHERE tenant = 7":               Proved,
	"UPDATE accounts SET balance = balance + 5 WHERE tenant = 7":                            Refuted,
	"UPDATE accounts SET balance = balance * 1.05 WHERE tenant = 7" + open:                  Proved,
	"UPDATE accounts SET balance = NULL WHERE tenant = 7" + open:                            Refuted,
	"UPDATE accounts SET balance = (SELECT 1) WHERE tenant = 7" + open:                      Refuted,
	"UPDATE accounts SET credit = 0.4 WHERE tenant = 7":                                     Refuted,
	"UPDATE accounts SET (credit, id) = (0, 1) WHERE tenant = 7":                            Refuted,
	"WITH d AS (DELETE FROM accounts WHERE NOT tenant <> 7) SELECT 1":                       Proved,
	"WITH d AS (DELETE FROM accounts WHERE id = 1) SELECT 1":                                Refuted,
	"TRUNCATE accounts": Refuted,
	"INSERT INTO accounts (id, tenant, balance) VALUES (1, 7, 0)":                                                   Proved,
	"INSERT INTO accounts (id, tenant, balance) VALUES (1, 7, 0), (2, 8, 0)":                                        Refuted,
	"INSERT INTO accounts VALUES (1, 7, 0)":                                                                         Refuted,
	"INSERT INTO accounts (id, tenant, balance) VALUES (1, 7, 0) ON CONFLICT (id) DO UPDATE SET credit = 1":         Refuted,
	"INSERT INTO accounts (id, tenant, balance) VALUES (1, 7, 0) ON CONFLICT (id, tenant) DO UPDATE SET credit = 1": Proved,
	"MERGE INTO accounts USING other ON true WHEN MATCHED THEN DELETE":                                              Unknown,
}

func TestProve(t *testing.T) {
	s := solver(t)
	for sql, want := range statements {
		for _, thorough := range []bool{false, true} {
			p := problem(sql)
			if p.Thorough = thorough; s.Prove(t.Context(), p).Result != want {
				t.Errorf("%s\n\tgot %+v, want %s", sql, s.Prove(t.Context(), p), want)
			}
		}
	}
}

// Whatever is taken as evident, the solver proves too.
func TestEvidentAgreesWithSolver(t *testing.T) {
	s, evident := solver(t), 0
	for _, set := range []string{"credit - 5", "credit + 1", "2 * credit - 2", "5 - credit", "credit * 0"} {
		for _, guard := range []string{"credit > 5", "credit >= 5", "6 <= credit", "credit < 5", "credit * 2 > 2", "credit - 1 >= 0", "id > 9"} {
			p := problem("UPDATE accounts SET credit = " + set + " WHERE tenant = 7 AND " + guard)
			tr, err := translate(p)
			if err != nil {
				t.Fatal(err)
			}
			if p.Thorough = true; !slices.ContainsFunc(tr.obligations, func(o obligation) bool { return !tr.evident(o) }) {
				if evident++; s.Prove(t.Context(), p).Result != Proved {
					t.Errorf("taken as evident: %s", p.SQL)
				}
			}
		}
	}
	if evident < 10 {
		t.Errorf("only %d statements are evident", evident)
	}
}

func TestCounterexample(t *testing.T) {
	got := solver(t).Prove(t.Context(), problem("UPDATE accounts SET balance = balance - 5 WHERE tenant = 7 AND balance > 4.98"+open))
	if want := (Answer{Refuted, "leaves each row of accounts with balance >= 0", "balance = 4.99, then balance = -0.01"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestNeverProvedWithoutAnAnswer(t *testing.T) {
	fake := func(script string) string {
		path := filepath.Join(t.TempDir(), "z3")
		if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for program, want := range map[string]string{
		filepath.Join(t.TempDir(), "absent"):               Unavailable,
		fake("exit 1"):                                     Unavailable,
		fake("exec sleep 60"):                              Unknown,
		fake("echo unknown; echo end-of-answer; exec cat"): Unknown,
	} {
		s := NewSolver(program, time.Second)
		if got := s.Prove(t.Context(), problem("DELETE FROM accounts WHERE NOT tenant <> 7")); got.Result != want || got.Reason == "" {
			t.Errorf("got %+v, want %s", got, want)
		}
		s.Close()
	}
	p := problem("DELETE FROM accounts WHERE tenant = 7")
	if p.Task = nil; solver(t).Prove(t.Context(), p).Result != Unknown {
		t.Error("a rule is proved without its attribute")
	}
}

func TestCheck(t *testing.T) {
	if err := accounts.Check(); err != nil {
		t.Error(err)
	}
	for rule, want := range map[string]string{
		"funds >= 0": "funds", "balance >=": "syntax error", "balance": "true or false", "length(status) > 0": "FuncCall", "1) FROM t WHERE (true": "one expression",
	} {
		table := Table{Columns: accounts.Columns, Invariants: []string{rule}}
		if err := table.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", rule, err, want)
		}
	}
}

// Nothing of a statement's text reaches the solver.
func FuzzTranslate(f *testing.F) {
	for sql := range statements {
		f.Add(sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		tr, err := translate(problem(sql))
		if err != nil {
			return
		}
		for _, word := range strings.FieldsFunc(strings.Join(tr.lines, " "), func(r rune) bool { return strings.ContainsRune("() ", r) }) {
			known := " declare-const assert Bool Int Real to_real and or not ite distinct true false "
			if strings.Trim(word, "v0123456789.+-*/<=>") != "" && !strings.Contains(known, " "+word+" ") {
				t.Errorf("the script has %q", word)
			}
		}
	})
}
