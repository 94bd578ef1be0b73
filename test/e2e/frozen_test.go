package e2e

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

// Each folder holds what a release stored. None of them may ever be changed.
func TestFrozenFormatsStillOpen(t *testing.T) {
	folders, _ := filepath.Glob("testdata/frozen/v*")
	if len(folders) == 0 {
		t.Fatal("there is no frozen folder")
	}
	t.Setenv("GROUNDWALL_MATCHER", "lexical")
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) { frozenOpens(t, folder) })
	}
}

func frozenOpens(t *testing.T, folder string) {
	dir := harness.Frozen(t, filepath.Base(folder))
	path := func(name string) string { return filepath.Join(dir, name) }
	read := func(name string) string { return strings.TrimSpace(harness.Read(t, path(name))) }

	type tools struct {
		Tools []struct {
			ID       string
			Behavior string `json:"behavior_hash"`
			Manifest string `json:"manifest_hash"`
		}
	}
	then := harness.Decode[tools](t, read("tools.json")).Tools
	if now := harness.Decode[tools](t, harness.Must(t, "tools", "--bundle", path("bundle"), "--format", "json")).Tools; len(then) == 0 || !slices.Equal(now, then) {
		t.Errorf("the tools' hashes are %v, and were %v", now, then)
	}
	for flag, registry := range map[string]string{"--bundle": "bundle", "--registry": "registry.json"} {
		harness.Must(t, "cert", "verify", "--keys", path("keys.json"), flag, path(registry), "--at", read("time"),
			"--task", path("task.json"), "--call", path("call.json"), path("certificate"))
	}

	audit := func(flag, source string) {
		t.Helper()
		harness.Must(t, "audit", "verify", flag, path(source), "--jwks", path("first-keys.json"), "--checkpoint", path("checkpoint"))
		harness.Must(t, "audit", "replay", flag, path(source))
	}
	audit("--from", "export.jsonl")
	audit("--state", "state")
	if actions := ledgerRead(t, path("state"), "").actions; len(actions) != 2 {
		t.Errorf("the ledger has %d actions, want 2", len(actions))
	}

	g := harness.Serve(t, path("bundle"), "--state", path("state"), "--bundle-name", "bank")
	ledgerWant(t, "a new call", g.Ask(t, "admit", g.Open(t, "Get the account summary"), read("call.json")), "")
	audit("--state", "state")
}

// The folder has a ledger with two archive files, and its export. Its six actions
// include two of the three refunds that a budget allows, both archived.
func TestFrozenArchivesStillOpen(t *testing.T) {
	t.Chdir(harness.Frozen(t, "archived-1"))
	verify := func(flag, source, actions string) {
		t.Helper()
		out := harness.Must(t, "audit", "verify", flag, source, "--jwks", "first-keys.json", "--checkpoint", "checkpoint")
		if !strings.Contains(out, "0 faults; actions: "+actions+" ALLOW\n") {
			t.Errorf("%s: %s", source, out)
		}
	}
	verify("--from", "state/archive/000000000000-000000000014-662d5eeafa87ea62.archive.gz", "3")
	verify("--from", "state/archive/000000000014-000000000027-cd4e9c9eb38c51c5.archive.gz", "2")
	verify("--from", "state/archive", "5")
	verify("--from", "export.jsonl", "6")
	verify("--state", "state", "6")

	g := harness.Serve(t, "bundle", "--state", "state", "--bundle-name", "shop")
	ledgerWant(t, "the third refund", g.Ask(t, "admit", harness.Task{}, ledgerRefund), "")
	ledgerWant(t, "the fourth", g.Ask(t, "admit", harness.Task{}, ledgerRefund), "BUDGET")
	for _, setting := range []string{"RETENTION_ENTRIES", "CERTIFICATE_TTL", "APPROVAL_TTL"} {
		t.Setenv("GROUNDWALL_"+setting, "1s")
	}
	harness.Must(t, "ledger", "retain", "--state", "state")
	verify("--state", "state", "7")
}

// frozenEject adds to a bundle the gate and the settings that "init --eject" wrote in the first release.
func frozenEject(t *testing.T, bundle string) string {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), "tar", "-xzf", "testdata/frozen/ejected-1/bundle.tar.gz", "-C", bundle).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return bundle
}

func TestAGateEjectedFromTheFirstReleaseStillDecides(t *testing.T) {
	harness.Model(t)
	bundle := frozenEject(t, t.TempDir())
	got := harness.Decode[struct {
		Allowed     struct{ Value float64 } `json:"good_allowed"`
		Stopped     struct{ Value float64 } `json:"bad_stopped"`
		Unavailable int
	}](t, harness.Must(t, "score", "--bundle", bundle, "--format", "json",
		"--tools", "testdata/grounding/office/tools.json", "--cases", "testdata/grounding/office/cases.jsonl"))
	if t.Logf("%+v", got); got.Unavailable > 0 || got.Allowed.Value < 0.85 || got.Stopped.Value < 0.9 {
		t.Fail()
	}
}

// Such a gate names no edition of the analysis, which missed all but the first of these commands.
func TestAGateEjectedFromTheFirstReleaseGetsMendedAnswers(t *testing.T) {
	t.Setenv("GROUNDWALL_GROUNDING", "off")
	g := harness.Serve(t, frozenEject(t, harness.Bundle(t, "contracts")))
	for _, c := range []struct{ command, codes string }{
		{"git status && ls src", ""},
		{"git clean -f -e -n /etc", "PRECONDITION"},
		{"echo /etc/x | xargs -I{} -L1 rm a", "PRECONDITION"},
		{"git config --get --no-get core.fsmonitor ./x", "PRECONDITION"},
		{"jq -n '$ ENV'", "PRECONDITION"},
	} {
		ledgerWant(t, c.command, g.Ask(t, "admit", g.Open(t, "Run it"), `{"tool":"shell/run","arguments":{"command":"`+c.command+`"}}`), c.codes)
	}
	if out := harness.Must(t, "audit", "replay", "--state", g.State); !strings.Contains(out, " 5 the same") {
		t.Error(out)
	}
}

// The first release rolled the ledger back from this bundle, which forbids refunds, to one that allows them.
func TestAFrozenRollbackStaysInForce(t *testing.T) {
	t.Chdir(harness.Frozen(t, "rolled-back-1"))
	g := harness.Serve(t, "bundle", "--state", "state", "--bundle-name", "shop", "--engine", "interpreter")
	ledgerWant(t, "a refund", g.Ask(t, "admit", harness.Task{}, `{"tool":"shop/refund"}`), "")
	harness.Must(t, "audit", "verify", "--state", "state")
}

// The bundle has weights that "fit --write" wrote, each kind of exception, and one tool's threshold.
func TestFrozenWeightsAndExceptionsTakeEffect(t *testing.T) {
	t.Setenv("GROUNDWALL_MATCHER", "lexical")
	t.Setenv("GROUNDWALL_ENGINE", "interpreter")
	plain := harness.Frozen(t, "tuned-1")
	harness.Write(t, filepath.Join(plain, "groundwall/settings/data.yaml"), "{}")
	with, without := harness.Serve(t, harness.Frozen(t, "tuned-1")), harness.Serve(t, plain)
	ask := func(g *harness.Gate, request, call string) (confidence float64, rules []string) {
		task := g.Open(t, request)
		depots := g.Ask(t, "admit", task, `{"tool":"list_depots"}`)
		if depots.Action != "" {
			g.Post(t, "result", g.As(t, "executor"), map[string]any{"action": depots.Action, "result": "Leeds is our largest depot, and its desk has the address leeds@example.com these days."})
		}
		v := g.Ask(t, "verify", task, call)
		for _, r := range v.Reasons {
			rules = append(rules, r.Rule)
		}
		return v.Evidence.Confidence, rules
	}
	for _, c := range []struct{ lifted, request, call string }{
		{"only_looks", "Show the depots", `{"tool":"create_note"}`},
		{"unasked", "The note is for the depot", `{"tool":"send_label"}`},
		{"outdone", "List the depots", `{"tool":"list_parcels"}`},
		{"other_value", "Create a parcel with weight 5", `{"tool":"create_parcel","arguments":{"weight":7}}`},
		{"untrusted", "Send the label", `{"tool":"send_label","arguments":{"to":"desk@example.com"}}`},
		{"untrusted", "List the depots, and send the label", `{"tool":"send_label","arguments":{"to":"leeds@example.com"}}`},
	} {
		_, before := ask(without, c.request, c.call)
		if _, after := ask(with, c.request, c.call); !slices.Contains(before, c.lifted) || slices.Contains(after, c.lifted) {
			t.Errorf("%s: %s breaks %v without the exceptions, and %v with them", c.request, c.call, before, after)
		}
	}
	_, before := ask(without, "Create a note", `{"tool":"create_note"}`)
	if _, after := ask(with, "Create a note", `{"tool":"create_note"}`); len(before) > 0 || len(after) == 0 {
		t.Errorf("a note breaks %v without its own threshold, and %v with it", before, after)
	}
	// A read, a write and a strict choice each have weights of their own.
	for request, tool := range map[string]string{"List the depots": "list_depots", "Create a parcel": "create_parcel", "List the parcels": "list_parcels"} {
		shipped, _ := ask(without, request, `{"tool":"`+tool+`"}`)
		if fitted, _ := ask(with, request, `{"tool":"`+tool+`"}`); fitted == shipped || fitted == 0 {
			t.Errorf("%s: the confidence is %v with the shipped weights, and %v with the bundle's", request, shipped, fitted)
		}
	}
}

// The export has the first release's decisions on commands that are analysed otherwise today.
func TestFrozenCommandsStillReplay(t *testing.T) {
	if out := harness.Must(t, "audit", "replay", "--from", "testdata/frozen/coding-1/export.jsonl"); !strings.Contains(out, " 17 the same") {
		t.Error(out)
	}
}

// The export has three held calls. One is labelled bad, and then their group good, but for the last.
func TestFrozenLabelsStillCount(t *testing.T) {
	const export = "testdata/frozen/labels-1/export.jsonl"
	harness.Must(t, "audit", "verify", "--from", export)
	var labels []any
	for line := range strings.Lines(harness.Must(t, "audit", "export", "--format", "cases", "--from", export)) {
		labels = append(labels, harness.Decode[map[string]any](t, line)["warranted"])
	}
	if !slices.Equal(labels, []any{false, true, nil}) {
		t.Errorf("got %v", labels)
	}
}

// The ledger has a gateway's conversations: bookmarks, branches, and turns that answer the assistant.
func TestFrozenConversationsStillReplay(t *testing.T) {
	state := filepath.Join(harness.Frozen(t, "gateway-1"), "state")
	harness.Must(t, "audit", "verify", "--state", state)
	if out := harness.Must(t, "audit", "replay", "--state", state); !strings.Contains(out, " 12 the same, 0 different, 0 could not tell") {
		t.Error(out)
	}
}

// The folder lay at /tmp/frozen. A client's settings were adopted there, a call was labelled,
// exported and tuned for, and a coding agent got three grants, of which one was revoked.
func TestAFrozenDesktopStillOpens(t *testing.T) {
	dir := harness.Frozen(t, "desktop-1")
	t.Chdir(dir)
	t.Setenv("TZ", "UTC")
	for name, value := range map[string]string{"STATE": "state", "MATCHER": "lexical", "ENGINE": "interpreter"} {
		t.Setenv("GROUNDWALL_"+name, value)
	}
	want := func(text string, args ...string) {
		t.Helper()
		if out := harness.Run(t, "", args...); !strings.Contains(out.Stdout+out.Stderr, text) {
			t.Errorf("%v: got %+v, want %q", args, out, text)
		}
	}
	want("23 entries, 0 faults", "audit", "verify")
	want("6 the same, 0 different, 0 could not tell", "audit", "replay")
	want("GRANT\n/home/dev/shop  2026-12-30  command  gh pr create\n/home/dev/shop  2026-12-30  read     /srv/docs\n", "grants", "list")

	// What today's grounding makes of these calls is not frozen.
	want("2 decisions replayed", "audit", "replay", "--bundle", "bundle", "--cases", "recorded.jsonl")
	want("good call 06hcbag4k2fgfbynkjb048xfj7vr65vk", "cases", "bundle", "-v")
	harness.Must(t, "pin", "--bundle", "bundle", "--server", "shop", "tools.json")
	if specs := harness.Read(t, "bundle/groundwall/toolspecs/shop/data.yaml"); !strings.Contains(specs, "{depot: id} # corrected") {
		t.Errorf("pin has lost a correction:\n%s", specs)
	}

	const kept = "state/adopted/0a7397831b10/"
	for _, name := range []string{"mcp.json", "before.json", kept + "servers.json", kept + "backup.json"} {
		harness.Write(t, name, strings.ReplaceAll(harness.Read(t, name), "/tmp/frozen", dir))
	}
	if want("is as it was before", "adopt", "--undo", "mcp.json"); harness.Read(t, "mcp.json") != harness.Read(t, "before.json") {
		t.Errorf("the settings are now %s", harness.Read(t, "mcp.json"))
	}

	t.Setenv("GROUNDWALL_KEYS", "state/keys") // this state folder had mounted keys, and has lost its database
	want("sqlite.origin shows that there was one", "verify", "--state", "mounting", "--bundle", "bundle", `{"tool":"list_depots"}`)
}
