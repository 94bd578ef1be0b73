package pin

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/datafile"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

const specs = "groundwall/toolspecs/bank"

// corrected returns a bundle of two tools, whose toolspecs a person has written anew. PAY and SEND stand for the hashes.
func corrected(t *testing.T, name, text string) string {
	t.Helper()
	dir := t.TempDir()
	write(t, compare(t, dir, false, pay, send))
	file, v, err := datafile.Load(dir, specs)
	if err != nil || os.Remove(file) != nil {
		t.Fatal(file, err)
	}
	for _, tool := range []string{"pay", "send"} {
		hash, _ := datafile.At(v, tool, "pinned").(string)
		text = strings.ReplaceAll(text, strings.ToUpper(tool), hash)
	}
	harness.Write(t, filepath.Join(dir, specs, name), text)
	return dir
}

func TestACorrectionIsKeptOrItsLossIsTold(t *testing.T) {
	for name, text := range map[string]string{
		"data.yaml": "pay: {pinned: PAY, effect: unknown, action: &same []}\nsend: {pinned: SEND, effect: unknown, action: *same}",
		"data.yml":  "\ufeffpay: {pinned: PAY, effect: unknown, action: []}\r\nsend: {pinned: SEND, effect: unknown, action: []}\r\n",
		"data.json": `{"pay": {"pinned": "PAY", "effect": "unknown", "action": []}, "send": {"pinned": "SEND", "effect": "unknown", "action": []}}`,
	} {
		dir := corrected(t, name, text)
		plan := compare(t, dir, false, strings.Replace(pay, `"Pay"`, `"Pay a bill"`, 1), send)
		write(t, plan)
		if len(plan.Notes) != 1 || !strings.Contains(plan.Notes[0], "bank/pay has a new definition") || !strings.Contains(plan.Notes[0], "effect unknown") {
			t.Errorf("%s: the notes are %q", name, plan.Notes)
		}
		file, v, err := datafile.Load(dir, specs)
		if err != nil || filepath.Base(file) != name || datafile.At(v, "pay", "effect") != "write" || datafile.At(v, "send", "effect") != "unknown" {
			t.Errorf("%s: %s has %v: %v", name, file, v, err)
		}
		source, err := snapshot.ReadDir(dir)
		if err == nil {
			_, err = source.Freeze()
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}

		plan = compare(t, dir, false, pay, send)
		if write(t, plan); len(plan.Notes) > 0 {
			t.Errorf("%s: an entry that nobody corrected gave %q", name, plan.Notes)
		}
	}
}

func TestBrokenToolspecsAreNotWrittenOver(t *testing.T) {
	for _, text := range []string{"- pay", "pay: write", "pay: {pinned: PAY}\npay: {pinned: PAY}"} {
		if err := compare(t, corrected(t, "data.yaml", text), false, pay).Write(); err == nil || !strings.Contains(err.Error(), "mend the file") {
			t.Errorf("%s: %v", text, err)
		}
	}
}
