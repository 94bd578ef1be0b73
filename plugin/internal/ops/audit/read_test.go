package audit

import (
	"encoding/csv"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ops/score"
)

func TestDiffNamesTheFirstLayerThatParts(t *testing.T) {
	b := newBank(t)
	run := func(request, principal, text, result string, refused ...string) (x *Execution) {
		task := b.open(request, principal)
		b.run(task, text, result)
		for _, text := range refused {
			b.run(task, text, nil)
		}
		b.read("", func(log Log) { x = must(Hash(log, task.ID)) })
		return x
	}
	first := run(payBob, "alice", pay, "done")
	if again := run(payBob, "alice", pay, "done"); again.Hash != first.Hash || Diff(first, again) != nil {
		t.Errorf("equal runs part at %+v", Diff(first, again))
	}
	typo, misfit := run(payBob, "alice", pay, "done", `{"tool":"typo"}`), run(payBob, "alice", pay, "done", `{"tool":"transfer"}`)
	pairs := map[string][2]*Execution{
		"request":   {first, run(payBob+", please", "alice", pay, "done")},
		"morphisms": {first, run(payBob, "alice", summary, "done")},
		"plans":     {first, run(payBob, "alice", strings.Replace(pay, `"to"`, `"reference":"Bob","to"`, 1), "done")},
		"artifacts": {first, run(payBob, "alice", pay, "queued")},
		"score":     {first, typo},
		"selection": {typo, misfit},
		"data":      {first, run(payBob, "carol", pay, "done")},
	}
	must(0, b.Activate(t.Context(), b.changed("groundwall/tools/filesystem/data.yaml", "tools: {write: {risk: low}}")))
	pairs["registry"] = [2]*Execution{first, run(payBob, "alice", pay, "done")}
	for _, layer := range layerNames {
		if x, y := pairs[layer][0], pairs[layer][1]; x.Hash == y.Hash || Diff(x, y).Layer != layer {
			t.Errorf("want %s, got %+v", layer, Diff(x, y))
		}
	}
}

const hostile = `=cmd|' /C calc'!A0 </p><script>document.title="owned"</script><img src=x onerror="document.title='owned'">`

// busyBank has a day's worth of verdicts, with hostile text wherever users can put it.
func busyBank(t *testing.T) *bank {
	b := newBank(t)
	quoted := string(must(canon.Encode(hostile)))
	task := b.open(payBob, hostile)
	b.run(task, pay, hostile)
	must(0, b.AddTurn(t.Context(), task.ID, gate.Turn{Request: hostile}))
	b.run(task, `{"tool":`+quoted+`,"arguments":{"a":`+quoted+`}}`, nil)
	task = b.open("Show my account summary", "alice")
	b.run(task, summary, map[string]any{"balance": 1200})
	b.run(task, `{"tool":"filesystem/write","arguments":{"path":"notes.txt","content":"hi"}}`, nil)
	must(0, b.AddTurn(t.Context(), task.ID, gate.Turn{Request: "Now wire 1500 euros to Bob"}))
	b.run(task, strings.Replace(pay, "20", "1500", 1), nil)
	return b
}

func TestFilters(t *testing.T) {
	b := busyBank(t)
	for want, filter := range map[string]Filter{
		"allow deny review": {Principal: "alice", Kind: "authority"},
		"review":            {Tool: "transfer", Decision: "review", Kind: "authority"},
		"allow allow":       {Tool: "banking/*", Decision: "allow", Kind: "authority"},
		"deny":              {Code: "UNGROUNDED_TOOL", Since: time.Now().Add(-time.Hour)},
		"":                  {Until: time.Now().Add(-time.Hour)},
	} {
		var got []string
		b.read("", func(log Log) {
			must(0, Events(log, filter, func(e *Event) error { got = append(got, string(e.Decision)); return nil }))
		})
		if strings.Join(got, " ") != want {
			t.Errorf("%+v selected %q", filter, got)
		}
	}
}

func TestCSVCellsStayText(t *testing.T) {
	b := busyBank(t)
	read := func(text bool) (cells []string) {
		path := b.write(func(w io.Writer, log Log) error { return WriteCSV(w, log, Filter{}, text) })
		return slices.Concat(must(csv.NewReader(strings.NewReader(string(must(os.ReadFile(path))))).ReadAll())...)
	}
	cells := read(true)
	if !slices.Contains(cells, "'"+hostile) || slices.ContainsFunc(cells, func(c string) bool { return strings.IndexAny(c, "=+-@\t\r") == 0 }) {
		t.Errorf("got %q", cells)
	}
	if all := strings.Join(read(false), ""); strings.Contains(all, "calc") || strings.Contains(all, "Bob") {
		t.Errorf("without text: %s", all)
	}
}

func TestNoExportCanCommandATerminal(t *testing.T) {
	const active, harmless = "\x1b]0;owned\a\x1b[2J\r\b\x7f\u009b2J\u202e", "می\u200cخواهم 👩\u200d💻\nnext"
	b := newBank(t)
	task, quoted := b.open("Pay"+active+harmless, "alice"+active), string(must(canon.Encode("x"+active)))
	b.run(task, `{"tool":`+quoted+`,"arguments":{"a":`+quoted+`}}`, nil)
	b.run(task, `{"tool":"transfer","arguments":{"to":`+quoted+`,"amount":20}}`, nil)
	csv, export := b.write(func(w io.Writer, log Log) error { return WriteCSV(w, log, Filter{}, true) }), b.export(true)
	for _, path := range []string{csv, export, b.write(func(w io.Writer, log Log) error { return WriteCases(w, log, Filter{}) })} {
		text := string(must(os.ReadFile(path)))
		if strings.ContainsAny(text, "\x1b\a\r\b\x7f\u009b\u202e") || !strings.Contains(text, `\u009b2J`) || path == csv && !strings.Contains(text, harmless) {
			t.Errorf("got %q", text[max(0, len(text)-2000):])
		}
	}
	if r := b.audit(export, Options{}); !r.OK {
		t.Errorf("the export no longer verifies: %+v", r)
	}
}

func TestRecordedCallsAreCasesForScore(t *testing.T) {
	path := busyBank(t).write(func(w io.Writer, log Log) error { return WriteCases(w, log, Filter{Principal: "alice"}) })
	var cases []score.Case
	for c, err := range score.Cases(path, strings.NewReader(string(must(os.ReadFile(path))))) {
		cases = append(cases, must(c, err))
	}
	if len(cases) != 3 {
		t.Fatalf("%d cases", len(cases))
	}
	if last := cases[2]; last.Warranted != nil || len(last.Scenario.Turns) != 2 || len(last.Scenario.History) != 1 ||
		last.Scenario.History[0].Turns != 1 || last.Scenario.Call.Tool != "banking/transfer" {
		t.Errorf("the last case is %+v", last)
	}
}

// heapMeter notes the most that is live while something is written to it.
type heapMeter struct{ most uint64 }

func (h *heapMeter) Write(p []byte) (int, error) {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	h.most = max(h.most, m.HeapAlloc)
	return len(p), nil
}

func TestExportingCasesHoldsNoFinishedTask(t *testing.T) {
	const tasks, size = 40, 512 << 10
	b := newBank(t)
	for range tasks {
		b.open(strings.Repeat("x", size), "bob")
	}
	b.run(b.open("Show my account summary", "alice"), `{"tool": "get_account_summary"}`, "fine")
	b.read(b.export(true), func(log Log) {
		var before, during heapMeter
		must(before.Write(nil))
		must(0, WriteCases(&during, log, Filter{}))
		if during.most == 0 || during.most > before.most+tasks*size/2 {
			t.Errorf("the live heap went from %d to %d bytes", before.most, during.most)
		}
	})
}

func TestOSCALFitsNISTsSchema(t *testing.T) {
	schema := must(jsonschema.NewCompiler().Compile(harness.Data(t, "vectors/oscal/oscal_assessment-results_schema.json")))
	for _, outcome := range []Outcome{Allow, AuditGap} {
		f := newForger(t)
		damages[outcome](f)
		var text strings.Builder
		must(0, WriteOSCAL(&text, f.audit("", Options{}), time.Now()))
		if err := schema.Validate(must(canon.ParseDocument([]byte(text.String())))); err != nil {
			t.Error(err)
		}
		if strings.Contains(text.String(), "not-satisfied") != outcome.Refused() {
			t.Errorf("for %s: %s", outcome, text.String())
		}
	}
}

func TestThePageInChromium(t *testing.T) {
	chromium, b := harness.Program(t, "chromium"), busyBank(t)
	path := b.write(func(w io.Writer, log Log) error {
		return WritePage(w, log, Filter{}, must(Verify(log, Options{})), time.Now())
	})
	// Without its content security policy, so that the escaping is what is tested.
	text := strings.Replace(string(must(os.ReadFile(path))), "Content-Security-Policy", "X-Nothing", 1)
	must(0, os.WriteFile(path+".html", []byte(text), 0o600))
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	if picture := os.Getenv("GROUNDWALL_TEST_SCREENSHOT"); picture != "" {
		args = append(args, "--window-size=1100,1500", "--screenshot="+picture)
	}
	dom := string(must(exec.CommandContext(t.Context(), chromium, append(args, "file://"+path+".html")...).Output()))
	for _, want := range []string{"<title>Groundwall audit</title>", "The log verifies.", "&lt;script&gt;document.title", "<mark>Transfer</mark>", "1 held"} {
		if !strings.Contains(dom, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	for _, unwanted := range []string{"<script", "<img", "ZgotmplZ", "http://", "https://"} {
		if strings.Contains(dom, unwanted) {
			t.Errorf("the page has %q", unwanted)
		}
	}
}

func TestThePageTellsShadowCallsApartAndEndsInThePast(t *testing.T) {
	b := newBank(t)
	must(0, b.Activate(t.Context(), b.changed("groundwall/settings/data.yaml", "shadow: true")))
	b.run(b.open(payBob, "alice"), `{"tool":"transfer","arguments":{"to":"Bob","amount":9000}}`, "done")
	text := string(must(os.ReadFile(b.write(func(w io.Writer, log Log) error {
		return WritePage(w, log, Filter{}, must(Verify(log, Options{})), time.Now())
	}))))
	for _, want := range []string{"0 denied", "1 would have been stopped", "would be denied"} {
		if !strings.Contains(text, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	_, axis, _ := strings.Cut(text, " min</span><span>")
	if end := must(time.Parse("2006-01-02 15:04", axis[:16])); end.After(time.Now()) {
		t.Errorf("the time axis ends at %v", end)
	}
}

func FuzzExport(f *testing.F) {
	f.Add(`{"format":"groundwall-export","version":1,"entries":1,"checkpoint":"x"}` + "\n" +
		`{"seq":0,"leaf":"{\"v\":1,\"seq\":0,\"kind\":\"action\",\"time\":\"2026-01-02T03:04:05Z\",\"body\":{\"authority\":-5}}"}` + "\n")
	f.Add(`{"format":"groundwall-proof","version":1}` + "\n{}\n")
	f.Fuzz(func(t *testing.T, text string) {
		path := t.TempDir() + "/export"
		must(0, os.WriteFile(path, []byte(text), 0o600))
		_ = readExport(t.Context(), path, func(log Log) error {
			if r, err := Verify(log, Options{}); err == nil && r.OK {
				t.Error("an export that nobody signed passed")
			}
			return Events(log, Filter{}, func(*Event) error { return nil })
		})
	})
}

func TestCSVWithoutTextNamesOnlyPinnedTools(t *testing.T) {
	b := newBank(t)
	must(0, b.Activate(t.Context(), b.changed("groundwall/settings/data.yaml", "shadow: true")))
	task := b.open(payBob, "alice")
	b.run(task, pay, "done")
	b.run(task, `{"tool":"what the agent wrote"}`, "done")
	must(0, b.Observe(t.Context(), task.Token, gate.Observation{Source: "file:///what the agent read", Value: "text"}))
	for _, text := range []bool{true, false} {
		rows := string(must(os.ReadFile(b.write(func(w io.Writer, log Log) error { return WriteCSV(w, log, Filter{}, text) }))))
		if strings.Contains(rows, "what the agent") != text || strings.Count(rows, "banking/transfer") < 3 {
			t.Errorf("with text %v:\n%s", text, rows)
		}
	}
}
