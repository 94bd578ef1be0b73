package registry

import (
	"fmt"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// covered loads a server whose tools are a name, and the properties of its schema.
func covered(t *testing.T, review string, tools map[string]string) (*Registry, error) {
	t.Helper()
	var pins []string
	for name, properties := range tools {
		pins = append(pins, fmt.Sprintf(`%q: {"definition": {"name": %[1]q, "annotations": {"readOnlyHint": %v}, "inputSchema": {"properties": {%s}, "$defs": {
			"File": {"properties": {"path": {"type": "string"}, "content": {"type": "string"}}},
			"Tree": {"properties": {"path": {}, "below": {"items": {"$ref": "#/$defs/Tree"}}}}}}}}`, name, strings.HasPrefix(name, "read"), properties))
	}
	data, err := canon.ParseDocument(fmt.Appendf(nil, `{"pins": {"s": {"version": 1, "tools": {%s}}}, "tools": {"s": %s}}`, strings.Join(pins, ","), review))
	if err != nil {
		t.Fatal(err)
	}
	return Load(as[map[string]any](data))
}

const bothSections = `"contract": {"files": {"sandbox": "/w"}, "web": {"allow": "example.com"}}`

func TestServerContractFindsPathsAndURLs(t *testing.T) {
	for _, c := range [][3]string{
		{"read_one", `"path": {"type": "string"}, "head": {"type": "number"}`, `"reads":["path"]`},
		{"read_many", `"paths": {"type": "array", "items": {"type": "string"}}`, `"reads":["paths"]`},
		{"read_search", `"baseDir": {"anyOf": [{"type": "string"}, {"type": "null"}]}, "pattern": {"type": "string"}`, `"searches":["baseDir"]`},
		{"move_file", `"source": {"type": "string"}, "destination": {"type": "string"}`, `"removes":["source"],"sandbox":"/w","writes":["destination"]`},
		{"deleteAll", `"options": {"properties": {"file_name": {"type": ["string", "null"]}}}`, `"removes":["options.file_name"]`},
		{"push", `"files": {"type": "array", "items": {"$ref": "#/$defs/File"}}`, `"writes":["files.*.path"]`},
		{"save", `"from": {"type": "string", "description": "The URL"}, "page": {"format": "uri"}`, `"url":["from","page"]`},
		{"named", `"where": {"type": "string"}, "json_path": {"type": "string"}`, `"writes":["where"]`},
		{"own", `"path": {}`, `{"files":{"sandbox":"/own","writes":"path"}}`},
		{"none", `"target": {"type": "string"}, "profile": {"type": "string"}, "file": {"type": "boolean"}, "dir": {"enum": ["up"]}`, `null`},
	} {
		reviews := `"named": {"arguments": {"where": {"kind": "path"}, "json_path": {"kind": "other"}}}, "own": {"contract": {"files": {"sandbox": "/own", "writes": "path"}}}`
		tools := map[string]string{"named": `"where": {}`, "own": `"path": {}`, "get": `"url": {}`}
		tools[c[0]] = c[1]
		reg, err := covered(t, `{`+bothSections+`, "tools": {`+reviews+`}}`, tools)
		if err != nil {
			t.Fatal(err)
		}
		tool, _ := reg.Lookup(c[0])
		if got, _ := canon.Marshal(tool.Review.Contract); !strings.Contains(string(got), c[2]) && (c[2] != "null" || tool.Review.Contract != nil) {
			t.Errorf("%s has the contract %s, want %s", c[0], got, c[2])
		}
		if gaps := reg.Gaps(); gaps != nil {
			t.Errorf("%s: %q", c[0], gaps)
		}
	}
}

func TestServerContractThatCannotCover(t *testing.T) {
	for properties, want := range map[string]string{
		`"url": {}`:               "no tool of s has an argument that holds a path",
		`"url": {}, "a.path": {}`: `no contract can name its argument "a.path"`,
		`"url": {}, "t": {"items": {"$ref": "#/$defs/Tree"}}`: `no contract can name its argument "t.*.below.*.path"`,
	} {
		if _, err := covered(t, `{`+bothSections+`}`, map[string]string{"put": properties}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", properties, err, want)
		}
	}
}

func TestGapsBesideAContract(t *testing.T) {
	reg, err := covered(t, `{"tools": {"read_one": {"contract": {"files": {"sandbox": "/w", "reads": "path"}}}}}`,
		map[string]string{"read_one": `"path": {}`, "read_many": `"paths": {"type": "array"}`, "read_page": `"url": {}`})
	if err != nil {
		t.Fatal(err)
	}
	if gaps := reg.Gaps(); len(gaps) != 1 || !strings.Contains(gaps[0], "no files contract checks paths of s/read_many, though read_one has one") {
		t.Errorf("got %q", gaps)
	}
}
