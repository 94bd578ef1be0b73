package ledger

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// small returns a ledger with something of everything.
func small(t *testing.T, o Options) *Ledger {
	l := open(t, o)
	add(t, l, Draft{Kind: record.KindSnapshot, Streams: []string{"snapshot/b"}, Private: []byte("policy")})
	add(t, l, note("forgotten", "a secret"), note("kept", "pay the rent"))
	for range 2 {
		add(t, l, Draft{Kind: record.KindAction, Task: "kept", Streams: []string{"a", "b"}, Claims: []record.Claim{{Key: "k", Amount: "1.5", Limit: "9"}}})
	}
	must(Rotate(t.Context(), o, Rotation{Purposes: []string{evidence.ForCheckpoints}}))(t)
	must(l.Erase(t.Context(), Erasure{Tasks: []string{"forgotten"}}))(t)
	return l
}

func rows(t *testing.T, l *Ledger, table string, columns []string) (all [][]any) {
	ok(t, within(t.Context(), l.store, reading, func(x tx) error {
		x.do(func(scan scanner) error {
			row, dest := make([]any, len(columns)), []any{}
			for i := range row {
				dest = append(dest, &row[i])
			}
			all = append(all, row)
			return scan(dest...)
		}, "SELECT "+strings.Join(columns, ", ")+" FROM "+table)
		return nil
	}))
	return all
}

// The columns of each table, and how many of the first make its key.
var tables = map[string]struct {
	columns []string
	key     int
}{
	"head":    {[]string{"version", "size", "checkpoint", "edge", "clock"}, 0},
	"entries": {[]string{"seq", "hashes", "leaf", "private"}, 1},
	"streams": {[]string{"name", "seq", "clock"}, 2},
	"claims":  {[]string{"budget", "seq", "clock", "total"}, 2},
}

func where(table string, row []any) string {
	text := " WHERE 1 = 1"
	for i, column := range tables[table].columns[:tables[table].key] {
		text += fmt.Sprintf(" AND %s = '%v'", column, row[i])
	}
	return text
}

func variants(value any) []any {
	switch v := value.(type) {
	case int64:
		return []any{v + 100, v - 100}
	case string:
		return []any{v + "0"}
	case []byte:
		changed := []any{append(slices.Clone(v), 'x')}
		for _, i := range []int{0, len(v) / 2, len(v) - 1} {
			flipped := slices.Clone(v)
			flipped[i] ^= 1
			changed = append(changed, flipped)
		}
		if !evidence.Blank(v) {
			changed = append(changed, v[:len(v)-1], []byte{}, make([]byte, len(v)))
		}
		return changed
	}
	return []any{[]byte("added")}
}

// faultsAfter checks the ledger as a statement would leave it, and undoes that.
func faultsAfter(t *testing.T, l *Ledger, sql string, args ...any) (summary evidence.Summary, faults []evidence.Damage) {
	t.Helper()
	ok(t, within(t.Context(), l.store, loading, func(x tx) (err error) {
		x.do(nil, sql, args...)
		summary, err = must(newView(l.store, x))(t).Check(evidence.Audit{Report: func(d evidence.Damage) { faults = append(faults, d) }}, nil)
		return err
	}))
	return summary, faults
}

func testEveryField(t *testing.T, at place) {
	o := at(t)
	l, changes := small(t, o), 0
	for name, table := range tables {
		for _, row := range rows(t, l, name, table.columns) {
			for i, column := range table.columns {
				for _, value := range variants(row[i]) {
					sql := "UPDATE " + name + " SET " + column + " = $1" + where(name, row)
					_, faults := faultsAfter(t, l, sql, value)
					seq := None
					if name != "head" {
						seq, _ = row[slices.Index(table.columns, "seq")].(int64)
					}
					named := slices.ContainsFunc(faults, func(d evidence.Damage) bool { return d.Seq == seq })
					if changes++; len(faults) == 0 || !named && column != "seq" {
						t.Errorf("%s, with %q: %v", sql, value, faults)
					}
				}
			}
		}
	}
	if sound(t, o); changes < 250 {
		t.Errorf("only %d changes were tried", changes)
	}

	// One changed entry casts no doubt on the others.
	for _, column := range []string{"leaf", "hashes", "private"} {
		row := rows(t, l, "entries WHERE seq = 5", []string{column})[0]
		summary, faults := faultsAfter(t, l, "UPDATE entries SET "+column+" = $1 WHERE seq = 5", variants(row[0])[1])
		if !summary.Signed || len(faults) != 1 {
			t.Errorf("%s: signed %t, faults %v", column, summary.Signed, faults)
		}
	}
}

func testRows(t *testing.T, at place) {
	l := small(t, at(t))
	statements := []string{
		`INSERT INTO streams SELECT 'other', seq, clock FROM streams WHERE name = 'a'`,
		`INSERT INTO streams VALUES ('a', 99, 0)`,
		`INSERT INTO claims VALUES ('other', 5, 0, '-5')`,
		`INSERT INTO head SELECT version, 3, checkpoint, edge, clock FROM head`,
		`INSERT INTO entries SELECT 10, hashes, leaf, private FROM entries WHERE seq = 6`,
	}
	for name, table := range tables {
		for _, row := range rows(t, l, name, table.columns) {
			statements = append(statements, "DELETE FROM "+name+where(name, row))
		}
	}
	for _, sql := range statements {
		if _, faults := faultsAfter(t, l, sql); len(faults) == 0 {
			t.Errorf("%s was not caught", sql)
		}
	}

	tamper(t, l, `UPDATE entries SET private = hashes WHERE seq = 3`)
	_, err := l.Last(t.Context(), "snapshot/b")
	wantError(t, err, ErrDamaged)
}

func testProofs(t *testing.T, at place) {
	l := open(t, at(t))
	keys := must(l.Keys(t.Context()))(t)
	var earlier []evidence.Checkpoint
	for range 18 {
		add(t, l, note("t", "text"))
		ok(t, l.View(t.Context(), func(v *View) error {
			now := must(v.Checkpoint())(t)
			earlier = append(earlier, now)
			for _, old := range earlier {
				path := must(v.ProveExtends(old.Size))(t)
				ok(t, now.Extends(old, path))
				if old.Root[0] ^= 1; now.Extends(old, path) == nil {
					t.Fatalf("size %d extends another log of %d", now.Size, old.Size)
				}
			}
			return v.Scan(0, func(s evidence.Stored) error {
				var proof evidence.Proof
				ok(t, proof.UnmarshalText(must(must(v.Prove(s.Seq))(t).MarshalText())(t)))
				must(proof.Verify(s, keys...))(t)
				proof.Path[len(proof.Path)-1][0] ^= 1
				if _, err := proof.Verify(s, keys...); err == nil {
					t.Fatalf("a changed proof of %d in %d passes", s.Seq, now.Size)
				}
				return nil
			})
		}))
	}
}

func testView(t *testing.T, at place) {
	l := open(t, at(t))
	large := note("t", strings.Repeat("x", pageBytes/2+1))
	add(t, l, slices.Concat([]Draft{large, large, large}, slices.Repeat([]Draft{note("t", "x")}, 600))...)
	ok(t, l.View(t.Context(), func(v *View) error {
		next := int64(0)
		summary, err := v.Check(evidence.Audit{}, func(e Entry, damage error) error {
			if next++; e.Seq%100 == 0 {
				add(t, l, note("t", "meanwhile"))
			}
			return damage
		})
		if next != 606 || summary.Faults > 0 || !summary.Signed {
			t.Errorf("%d entries, %+v", next, summary)
		}
		return err
	}))
}
