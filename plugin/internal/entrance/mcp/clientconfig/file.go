// Package clientconfig reads and edits the files in which Claude Desktop, Claude
// Code, Cursor and VS Code list their MCP servers.
//
// [Parse] takes such a file with its comments. [File.Servers] says how to reach
// each server. [File.Move] puts one entry in the place of several, and
// [File.Restore] puts them back.
package clientconfig

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// The limits of a file. Claude Code keeps its history beside its servers.
const (
	maxBytes   = 64 << 20
	maxNesting = 10_000
	maxServers = 256
)

// originKey names the client's own file, in one that servers were moved to.
const originKey = "adopted_from"

// A File is a client's settings.
type File struct {
	// Path is absolute. Origin is the same, unless the servers were moved here from there.
	Path, Origin string
	// Raw is the file as it was read.
	Raw []byte

	root   hujson.Value
	tables []table
}

// A table is one object that has servers as its members.
type table struct {
	*hujson.Object

	keys []string // that lead to it
}

// tableKeys lead to the tables. Claude Code has one more for each project.
var tableKeys = [][]string{{"mcpServers"}, {"servers"}, {"mcp", "servers"}, {"mcp.servers"}}

// project returns the one folder that the table is for, or "".
func (t table) project() string {
	if t.keys[0] == "projects" {
		return t.keys[1]
	}
	return ""
}

// Read reads the file at path.
func Read(path string) (*File, error) {
	r, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	raw, err := canon.ReadAll(r, maxBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return Parse(path, raw)
}

// Parse reads raw as the file at path.
func Parse(path string, raw []byte) (f *File, err error) {
	f = &File{Raw: raw}
	if f.Path, err = filepath.Abs(path); err == nil {
		err = f.parse()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func (f *File) parse() error {
	text, err := canon.Text(f.Raw)
	switch {
	case err != nil:
		return err
	case !utf8.Valid(text) || bytes.ContainsRune(text, 0):
		return errors.New("the file is not in UTF-8: save it so")
	case len(bytes.TrimSpace(text)) == 0:
		return errors.New("the file is empty")
	case nesting(text) > maxNesting:
		return fmt.Errorf("the file is nested deeper than the limit of %d", maxNesting)
	}
	if f.root, err = hujson.Parse(slices.Concat(text, []byte("\n"))); err != nil { // which ends a last comment
		return fmt.Errorf("it is not JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	root, ok := f.root.Value.(*hujson.Object)
	if !ok {
		return errors.New("it is not a JSON object")
	}
	f.Origin = f.Path
	if origin, _ := member(root, originKey); origin != nil {
		f.Origin = cmp.Or(literal(*origin), f.Path)
	}
	return f.findTables(root)
}

// nesting bounds the depth from above, for a parser that has no limit of its own.
func nesting(text []byte) (deepest int) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quoted:
			i++
		case c == '"', c == '\n':
			quoted = c == '"' && !quoted
		case quoted:
		case c == '/':
			i += commentLength(text[i:]) - 1
		case c == '[', c == '{':
			depth++
			deepest = max(deepest, depth)
		case c == ']', c == '}':
			depth = max(depth-1, 0)
		}
	}
	return deepest
}

// commentLength measures the comment that text begins with. It is 1 if there is none.
func commentLength(text []byte) int {
	for start, end := range map[string]string{"//": "\n", "/*": "*/"} {
		if rest, ok := bytes.CutPrefix(text, []byte(start)); ok {
			_, rest, _ = bytes.Cut(rest, []byte(end))
			return len(text) - len(rest)
		}
	}
	return 1
}

func (f *File) findTables(root *hujson.Object) error {
	places := slices.Clone(tableKeys)
	if projects, _ := descend(root, "projects"); projects != nil {
		for _, m := range projects.Members {
			places = append(places, []string{"projects", literal(m.Name), "mcpServers"})
		}
	}
	count := 0
	for _, keys := range places {
		object, err := descend(root, keys...)
		if err != nil {
			return err
		} else if object == nil {
			continue
		}
		if count += len(object.Members); count > maxServers {
			return fmt.Errorf("the file has more servers than the limit of %d", maxServers)
		}
		for _, m := range object.Members {
			if _, err := member(object, literal(m.Name)); err != nil {
				return err
			}
		}
		f.tables = append(f.tables, table{object, keys})
	}
	return nil
}

// descend returns the object that keys lead to, or nil.
func descend(object *hujson.Object, keys ...string) (*hujson.Object, error) {
	for _, key := range keys {
		v, err := member(object, key)
		if v == nil || v.Value.Kind() == 'n' {
			return nil, err
		}
		var ok bool
		if object, ok = v.Value.(*hujson.Object); !ok {
			return nil, fmt.Errorf("%q is not an object", key)
		}
	}
	return object, nil
}

// member returns the value of that name, or nil. Of two, a client would read
// only the last, which is seldom what was meant.
func member(object *hujson.Object, name string) (found *hujson.Value, _ error) {
	for i, m := range object.Members {
		if literal(m.Name) != name {
			continue
		} else if found != nil {
			return nil, fmt.Errorf("%.80q appears twice: remove or rename one", name)
		}
		found = &object.Members[i].Value
	}
	return found, nil
}

// literal returns the text of a JSON string, and otherwise "".
func literal(v hujson.Value) string {
	if text, ok := v.Value.(hujson.Literal); ok && text.Kind() == '"' {
		return text.String()
	}
	return ""
}

// decode reads a value into dst, without its comments.
func decode(v hujson.Value, dst any) error {
	v = v.Clone()
	v.Standardize()
	if _, err := canon.ParseDocument(v.Pack()); err != nil { // such as a repeated key
		return err
	}
	return canon.Unmarshal(v.Pack(), dst)
}

// Bytes returns the file as it now stands, in UTF-8.
func (f *File) Bytes() []byte { return bytes.TrimSuffix(f.root.Pack(), []byte("\n")) }

// Project returns the folder that the client's file belongs to, or "" if it is a user's.
func (f *File) Project() string {
	folder := filepath.Dir(f.Origin)
	home, _ := os.UserHomeDir()
	switch {
	case filepath.Base(f.Origin) == ".mcp.json":
		return folder
	case filepath.Base(folder) == ".vscode", filepath.Base(folder) == ".cursor" && filepath.Dir(folder) != home:
		return filepath.Dir(folder)
	}
	return ""
}

// Same reports whether two files differ in nothing but their layout, as after a
// program has read one and written it anew.
func Same(a, b *File) bool { return bytes.Equal(squeeze(a), squeeze(b)) }

func squeeze(f *File) []byte {
	root := f.root.Clone()
	for v := range root.All() {
		v.BeforeExtra, v.AfterExtra = bytes.Join(bytes.Fields(v.BeforeExtra), nil), bytes.Join(bytes.Fields(v.AfterExtra), nil)
		switch inner := v.Value.(type) {
		case *hujson.Object:
			inner.AfterExtra = bytes.Join(bytes.Fields(inner.AfterExtra), nil)
		case *hujson.Array:
			inner.AfterExtra = bytes.Join(bytes.Fields(inner.AfterExtra), nil)
		}
	}
	return root.Pack()
}
