package snapshot

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/policy/engine"
	"github.com/groundwall/groundwall/plugin/internal/registry/toollist"
)

// tracker returns a bundle of one tool, with one more file.
func tracker(t *testing.T, name, text string) (*Snapshot, error) {
	dir := t.TempDir()
	list, err := toollist.Read([]byte(`{"tools": [{"name": "create", "inputSchema": {"type": "object", "properties": {"body": {"type": "object", "properties": {
		"assignee": {"type": "string"}, "links": {"type": "array", "items": {"properties": {"target": {"type": "string"}}}}}},
		"issue": {"anyOf": [{"$ref": "#/$defs/issue"}, {"type": "null"}]}},
		"$defs": {"issue": {"allOf": [{"properties": {"folder": {"type": "string"}}}, {"properties": {"parent": {"$ref": "#/$defs/issue"}}}]}}}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	servers, err := list.Pins("tracker")
	if err != nil {
		t.Fatal(err)
	}
	pins, _ := json.Marshal(servers["tracker"].Value())
	harness.Write(t, filepath.Join(dir, "groundwall/pins/tracker/data.json"), string(pins))
	harness.Write(t, filepath.Join(dir, name), text)
	s, err := ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	snap, _, err := s.Compile(t.Context(), Options{Engine: engine.Options{Kind: engine.Interpreter}})
	return snap, err
}

func TestAMisspeltFieldOfAnArgumentIsRefused(t *testing.T) {
	for body, want := range map[string]string{
		`input.arguments.body.asignee == "x"`:                            `contract.rego:2: the argument body of tracker/create has no field "asignee" (did you mean "assignee"?)`,
		`{ body := input.arguments.body; body.asignee }`:                 `no field "asignee"`,
		`{ some link in input.arguments.body.links; link.taget == "x" }`: `no field "taget"`,
		`input.arguments.body.assignee == "x"`:                           "",
		`input.arguments.issue.parent.foldr`:                             `the argument issue.parent of tracker/create has no field "foldr"`,
		`input.arguments.issue.parent.folder`:                            "",
		`{ given := input.arguments; given.isue }`:                       `tracker/create has no argument "isue"`,
		`object.get(input.arguments, "isue", false)`:                     `has no argument "isue"`,
		`input.arguments.body.is_admin`:                                  "",
	} {
		_, err := tracker(t, "groundwall/contracts/tracker/create/contract.rego", "package groundwall.contracts.tracker.create\ndeny contains \"no\" if "+body)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", body, err)
		}
	}
}

func TestSlipsInAReview(t *testing.T) {
	const review = "groundwall/tools/tracker/data.yaml"
	if _, err := tracker(t, review, "tools: {create: {contract: {files: {sandbox: [/tmp], write: [body]}}}}"); err == nil || !strings.Contains(err.Error(), `unknown key "write" (did you mean "writes"?)`) {
		t.Errorf("got %v", err)
	}
	if _, err := tracker(t, review, "tools: {create: {contract: {files: {sandbox: [/tmp], writes: [issue.foldr]}}}}"); err == nil || !strings.Contains(err.Error(), `data.yaml:1: files.writes: the argument issue of tracker/create has no field "foldr"`) {
		t.Errorf("got %v", err)
	}
	for text, warnings := range map[string]int{"": 1, "\r\n": 1, "# Nothing to review.\n": 0} {
		if snap, err := tracker(t, review, text); err != nil || len(snap.Warnings()) != warnings {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
