package hook

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"mvdan.cc/sh/v3/syntax"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// An ending closes each command that we install, and marks it as ours. Agents
// block on exit status 2 alone, so a missing or killed binary must give that.
// At the end of a reply it must not, or the agent would never stop.
const (
	blockingEnding = " || exit 2 # groundwall"
	harmlessEnding = " || exit 0 # groundwall"
)

// Install makes the settings file at path run argv on each event that we
// serve, in place of any entry that we made before. The rest of the file stays
// as it was, comments and layout too.
func (a *Agent) Install(path string, argv []string) error {
	words := make([]string, len(argv))
	for i, arg := range argv {
		var err error
		if words[i], err = syntax.Quote(arg, syntax.LangPOSIX); err != nil {
			return fmt.Errorf("%q cannot stand in a command: %w", arg, err)
		}
	}
	_, err := edit(path, func(root *hujson.Object) error {
		removeOurs(root)
		hooks, err := member(root, "hooks", 1, &hujson.Object{AfterExtra: indent(1)})
		if err != nil {
			return err
		}
		for _, event := range slices.Sorted(maps.Keys(a.events)) {
			groups, err := member(hooks, event, 2, &hujson.Array{AfterExtra: indent(2)})
			if err != nil {
				return err
			}
			ending, options := blockingEnding, a.options+a.blocking
			if !a.events[event].blocks() {
				ending, options = harmlessEnding, a.options
			}
			command := []byte(hujson.String(strings.Join(words, " ") + ending))
			// A group without a matcher covers every tool.
			group, err := hujson.Parse(fmt.Appendf(indent(3), `{"hooks": [{"type": "command", "command": %s, %s}]}`, command, options))
			if err != nil {
				return err
			}
			groups.Elements = append(groups.Elements, group)
		}
		return nil
	})
	return err
}

// Uninstall takes our entries out of the settings file at path, and reports
// whether there were any.
func Uninstall(path string) (bool, error) {
	return edit(path, func(root *hujson.Object) error { removeOurs(root); return nil })
}

// edit changes a JSON file, which may have comments, or be missing or empty.
func edit(path string, change func(root *hujson.Object) error) (changed bool, _ error) {
	mode := fs.FileMode(0o600)
	if target, err := filepath.EvalSymlinks(path); err == nil { // a link into a dotfiles repository stays one
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if text, err = canon.Text(text); err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{\n}\n")
	}
	file, err := hujson.Parse(text)
	if err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	root, ok := file.Value.(*hujson.Object)
	if !ok {
		return false, fmt.Errorf("%s is not a JSON object", path)
	}
	if err := change(root); err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	if bytes.Equal(file.Pack(), text) {
		return false, nil
	}
	return true, replaceFile(path, file.Pack(), mode)
}

func indent(depth int) hujson.Extra { return hujson.Extra("\n" + strings.Repeat("  ", depth)) }

// find returns an object's member of that name: the last, which is the one that agents read.
func find(object *hujson.Object, name string) hujson.ValueTrimmed {
	for _, m := range slices.Backward(object.Members) {
		if key, ok := m.Name.Value.(hujson.Literal); ok && key.String() == name {
			return m.Value.Value
		}
	}
	return nil
}

// member returns an object's member, which it adds as empty if there is none.
func member[T hujson.ValueTrimmed](object *hujson.Object, name string, depth int, empty T) (T, error) {
	switch found := find(object, name).(type) {
	case T:
		return found, nil
	case nil:
		object.Members = append(object.Members, hujson.ObjectMember{
			Name:  hujson.Value{BeforeExtra: indent(depth), Value: hujson.String(name)},
			Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: empty},
		})
		return empty, nil
	default:
		return empty, fmt.Errorf("%q does not have the shape that hooks have", name)
	}
}

// removeOurs removes our commands, and what held nothing else.
func removeOurs(root *hujson.Object) {
	if hooks, ok := find(root, "hooks").(*hujson.Object); ok && onlyOurs(hooks) {
		root.Members = slices.DeleteFunc(root.Members, func(m hujson.ObjectMember) bool { return m.Value.Value == hooks })
		closeUp(root)
	}
}

// onlyOurs removes our commands from below v, and reports whether they were all of it.
func onlyOurs(v hujson.ValueTrimmed) bool {
	switch v := v.(type) {
	case *hujson.Array:
		before := len(v.Elements)
		if v.Elements = slices.DeleteFunc(v.Elements, func(e hujson.Value) bool { return onlyOurs(e.Value) }); len(v.Elements) < before {
			closeUp(v)
		}
		return before > 0 && len(v.Elements) == 0
	case *hujson.Object:
		if command, ok := find(v, "command").(hujson.Literal); ok {
			return strings.HasSuffix(command.String(), blockingEnding) || strings.HasSuffix(command.String(), harmlessEnding)
		}
		if commands := find(v, "hooks"); commands != nil { // a group, perhaps with a matcher
			return onlyOurs(commands)
		}
		before := len(v.Members)
		if v.Members = slices.DeleteFunc(v.Members, func(m hujson.ObjectMember) bool { return onlyOurs(m.Value.Value) }); len(v.Members) < before {
			closeUp(v)
		}
		return before > 0 && len(v.Members) == 0
	}
	return false
}

// closeUp mends an object or array whose last value was removed. Any space
// after the one that is now last would be written with a trailing comma.
func closeUp(v hujson.ValueTrimmed) {
	var last *hujson.Value
	var after *hujson.Extra
	switch v := v.(type) {
	case *hujson.Array:
		if n := len(v.Elements); n > 0 {
			last, after = &v.Elements[n-1], &v.AfterExtra
		}
	case *hujson.Object:
		if n := len(v.Members); n > 0 {
			last, after = &v.Members[n-1].Value, &v.AfterExtra
		}
	}
	if last != nil {
		*after, last.AfterExtra = slices.Concat(last.AfterExtra, *after), nil
	}
}
