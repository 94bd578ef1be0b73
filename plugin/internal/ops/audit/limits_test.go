package audit

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
)

func TestLimits(t *testing.T) {
	// paging fills a ledger, and fails if its page leaves something out.
	paging := func(fill func(b *bank, n int)) func(int) error {
		return func(n int) error {
			b := newBank(t)
			fill(b, n)
			page := string(must(os.ReadFile(b.write(func(w io.Writer, log Log) error {
				return WritePage(w, log, Filter{}, must(Verify(log, Options{})), time.Now())
			}))))
			if strings.Contains(page, "left out (1)") || strings.Contains(page, "And 1 more") {
				return errors.New("one is only counted")
			}
			return nil
		}
	}
	talk := func(b *bank, entries int) gate.Opened {
		task := b.open("Get the account summary", "alice")
		for range entries - 1 {
			must(0, b.AddTurn(t.Context(), task.ID, gate.Turn{Assistant: "One moment."}))
		}
		return task
	}
	harness.Limits(t, []harness.Limit{
		{What: "tasks on a page", Most: 200, Past: "only counted", Try: paging(func(b *bank, n int) {
			for range n {
				talk(b, 1)
			}
		})},
		{What: "events of a task", Most: 200, Past: "only counted", Try: paging(func(b *bank, n int) { talk(b, n) })},
		{What: "findings", Most: 10_000, Past: "listed 10000 of 10001", Try: func(n int) error {
			v := &verifier{report: new(Report)}
			for range n {
				v.damaged(evidence.Damage{})
			}
			if listed := len(v.report.Damage); listed != n {
				return fmt.Errorf("listed %d of %d", listed, v.report.Faults)
			}
			return nil
		}},
		{What: "entries of a proof", Most: 25_000, Past: "at most 25000", Long: true, Try: func(n int) (err error) {
			b := newBank(t)
			action := b.run(talk(b, n-4), summary, "done").Action // beside the snapshot, the authority, the action and the result
			file := must(os.Create(filepath.Join(t.TempDir(), "proof")))
			defer file.Close()
			if b.read("", func(log Log) { err = WriteProof(file, log, action, true) }); err == nil && !b.audit(file.Name(), Options{Keys: must(b.Ledger().Keys(t.Context()))}).OK {
				return errors.New("the proof does not verify")
			}
			return err
		}},
	})
}
