// Package toollist reads the tools that a server or a file lists, in the dialect
// of MCP, OpenAPI or a model's API, as definitions that can be pinned.
package toollist

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/registry"
	"github.com/groundwall/groundwall/plugin/internal/registry/rest"
)

type object = map[string]any

// A List is the tools of a file or a server, as MCP would write them.
type List struct {
	// Name is a server name for the tools that name none, if the source suggests one.
	Name string
	// Partial says that the source is one page of a longer list.
	Partial bool
	// Notes say what was left out, and why.
	Notes []string

	servers map[string]map[string]object // by server ("" for none) and name; nil marks a contested name
}

// Read reads a saved list of tools, as JSON or YAML: from MCP, OpenAI,
// Anthropic, Gemini or Bedrock, or an OpenAPI 3 document. A tool's "server" key
// names its server, and is no part of its definition.
func Read(text []byte) (*List, error) {
	v, err := canon.ParseFile(text)
	if err != nil {
		return nil, err
	}
	l := &List{}
	if rest.IsDocument(v) {
		return l, l.addOperations(v.(object))
	}
	return l, l.addFile(v)
}

// FromServer reads the tools that the MCP server of that name has listed.
func FromServer(name string, tools []json.RawMessage) *List {
	l := &List{Name: ServerName(path.Base(name))}
	for i, text := range tools {
		v, err := canon.ParseDocument(text)
		if definition, ok := v.(object); ok {
			l.add("", definition)
		} else {
			l.notef("left out tool %d: %v", i+1, cmp.Or(err, errors.New("it is not an object")))
		}
	}
	return l
}

func (l *List) addOperations(document object) error {
	definitions, skipped, err := rest.Definitions(document)
	for _, definition := range definitions {
		l.add("", definition)
	}
	for _, err := range skipped {
		l.notef("left out %v", err)
	}
	info, _ := document["info"].(object)
	title, _ := info["title"].(string)
	l.Name = ServerName(title)
	return err
}

// ServerName makes a server's name from a title or the name of a file.
func ServerName(title string) string {
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_'
	})
	return strings.Join(words, "-")
}

func (l *List) notef(format string, args ...any) {
	l.Notes = append(l.Notes, fmt.Sprintf(format, args...))
}

// add keeps a definition, unless no call could name it or it cannot be hashed.
func (l *List) add(server string, definition object) {
	name, _ := definition["name"].(string)
	if name == "" || len(name) > call.MaxNameBytes {
		text, _ := canon.Encode(definition)
		l.notef("left out a tool without a name of 1 to %d bytes: %.80s", call.MaxNameBytes, text)
		return
	}
	if _, err := registry.NewTool(server, definition, registry.Review{}); err != nil {
		l.notef("left out %s: %v", name, err)
		return
	}
	if l.servers == nil {
		l.servers = map[string]map[string]object{}
	}
	if l.servers[server] == nil {
		l.servers[server] = map[string]object{}
	}
	switch earlier, seen := l.servers[server][name]; {
	case !seen:
		l.servers[server][name] = definition
	case earlier != nil && !reflect.DeepEqual(earlier, definition):
		l.servers[server][name] = nil
		l.notef("left out %s: it is listed twice, with different definitions", name)
	}
}

// Pins returns the list as fresh pins, by server. A server that is not "" takes
// the tools that name no server, and leaves out those that name another.
func (l *List) Pins(server string) (map[string]*registry.Pins, error) {
	pinned := map[string]*registry.Pins{}
	for _, named := range slices.Sorted(maps.Keys(l.servers)) {
		if server != "" && named != "" && named != server {
			continue
		}
		owner := cmp.Or(named, server, l.Name)
		if pinned[owner] == nil {
			pinned[owner] = &registry.Pins{Tools: map[string]registry.Pin{}}
		}
		for name, definition := range l.servers[named] {
			if _, taken := pinned[owner].Tools[name]; taken {
				return nil, fmt.Errorf("%s/%s is listed both with its server and without", owner, name)
			}
			if definition != nil {
				pinned[owner].Tools[name] = registry.Pin{Definition: definition}
			}
		}
	}
	switch {
	case len(l.servers) == 0:
		pinned[cmp.Or(server, l.Name)] = &registry.Pins{Tools: map[string]registry.Pin{}}
	case len(pinned) == 0:
		return nil, fmt.Errorf("no tool in the list is of server %q%s", server, registry.Nearest(server, maps.Keys(l.servers)))
	}
	for _, name := range slices.Sorted(maps.Keys(pinned)) {
		if name == "" {
			return nil, errors.New("the tools name no server\nhint: pass --server NAME")
		}
		if err := registry.CheckServerName(name); err != nil {
			return nil, err
		}
	}
	return pinned, nil
}

// Definitions returns, as JSON, the tools that belong to a server.
func (l *List) Definitions(server string) ([]json.RawMessage, error) {
	pinned, err := l.Pins(server)
	if err != nil {
		return nil, err
	}
	var definitions []json.RawMessage
	for _, pin := range pinned[server].Tools {
		text, err := canon.Encode(pin.Definition)
		if err != nil {
			return nil, err
		}
		definitions = append(definitions, text)
	}
	return definitions, nil
}
