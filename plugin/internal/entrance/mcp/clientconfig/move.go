package clientconfig

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// A Guard is the entry that runs the proxy in the place of a file's servers.
type Guard struct {
	Label string
	// Entry is its JSON value. People may have added to it.
	Entry map[string]any

	written hujson.ValueTrimmed // nil unless it was found in a file
}

// MovedFolder is the name of the folder that has a folder for the servers of each file.
const MovedFolder = "adopted"

// Guard returns the entry that took the place of the file's servers, or nil.
func (f *File) Guard() *Guard {
	for _, t := range f.tables {
		for _, m := range t.Members {
			g := &Guard{Label: literal(m.Name), written: m.Value.Value}
			if decode(m.Value, &g.Entry) == nil && filepath.Base(filepath.Dir(filepath.Dir(g.Flag("--servers")))) == MovedFolder {
				return g
			}
		}
	}
	return nil
}

// Args returns the arguments of the entry's command.
func (g *Guard) Args() (args []string) {
	list, _ := g.Entry["args"].([]any)
	for _, arg := range list {
		text, _ := arg.(string)
		args = append(args, text)
	}
	return args
}

// Flag returns the value of one of them, or "".
func (g *Guard) Flag(name string) string {
	args := g.Args()
	for i, arg := range args {
		if value, joined := strings.CutPrefix(arg, name+"="); joined {
			return value
		} else if arg == name && i+1 < len(args) {
			return args[i+1]
		}
	}
	return ""
}

// Move puts g in the place of the chosen servers, in each table that has one,
// and returns the file that holds those now. The comments between them stay.
func (f *File) Move(chosen map[Key]bool, g *Guard) (*File, error) {
	moved := &hujson.Object{Members: []hujson.ObjectMember{pair(originKey, hujson.String(f.Origin), "\n")}, AfterExtra: hujson.Extra("\n")}
	root, _ := f.root.Value.(*hujson.Object)
	if inputs, _ := member(root, "inputs"); inputs != nil {
		moved.Members = append(moved.Members, pair("inputs", inputs.Value, "\n"))
	}
	for _, t := range f.tables {
		isChosen := func(m hujson.ObjectMember) bool { return chosen[t.key(m)] }
		first := slices.IndexFunc(t.Members, isChosen)
		if first < 0 {
			continue
		}
		indent, comments := indentation(t.Members[first].Name.BeforeExtra), []byte(nil)
		to := ensure(moved, t.keys)
		for _, m := range t.Members {
			if isChosen(m) {
				comments = appendComments(comments, m.Name.BeforeExtra)
				to.Members = append(to.Members, pair(literal(m.Name), m.Value.Value, "\n"+strings.TrimLeft(indent, "\r\n")))
			}
		}
		value, err := g.value(t, indent)
		if err != nil {
			return nil, err
		}
		if len(comments) > 0 && indent == "" { // the last may run to the end of its line
			indent = "\n"
		}
		t.replace(isChosen, pair(g.Label, value, string(comments)+indent))
	}
	return Parse(f.Path, append(hujson.Value{Value: moved}.Pack(), '\n'))
}

// Restore puts the servers of moved in the place of g. One that the file has got
// again meanwhile stays as the file has it.
func (f *File) Restore(moved *File, g *Guard) {
	root, _ := f.root.Value.(*hujson.Object)
	isGuard := func(m hujson.ObjectMember) bool { return literal(m.Name) == g.Label }
	for _, from := range moved.tables {
		t := table{ensure(root, from.keys), from.keys}
		before := "\n"
		if i := slices.IndexFunc(t.Members, isGuard); i >= 0 {
			before = string(t.Members[i].Name.BeforeExtra)
		}
		var back []hujson.ObjectMember
		for _, m := range from.Members {
			if again, _ := member(t.Object, literal(m.Name)); again == nil || isGuard(m) {
				back = append(back, pair(literal(m.Name), m.Value.Value, before))
				before = indentation(hujson.Extra(before))
			}
		}
		t.replace(isGuard, back...)
	}
	keys := moved.Keys()
	for _, t := range f.tables { // whose servers have been deleted from moved
		t.replace(func(m hujson.ObjectMember) bool { return isGuard(m) && !keys[t.key(m)] })
	}
}

// Keys returns the keys of all the file's servers.
func (f *File) Keys() map[Key]bool {
	keys := map[Key]bool{}
	for _, t := range f.tables {
		for _, m := range t.Members {
			keys[t.key(m)] = true
		}
	}
	return keys
}

// replace puts members where the first of those that go stood, or else at the
// end. The table keeps its trailing comma, or its lack of one.
func (t table) replace(goes func(hujson.ObjectMember) bool, members ...hujson.ObjectMember) {
	comma := len(t.Members) > 0 && t.Members[len(t.Members)-1].Value.AfterExtra != nil
	at := slices.IndexFunc(t.Members, goes)
	if at < 0 {
		at = len(t.Members)
	}
	if t.Members = slices.Insert(slices.DeleteFunc(t.Members, goes), at, members...); len(t.Members) == 0 {
		return
	}
	if last := &t.Members[len(t.Members)-1].Value; !comma {
		t.AfterExtra, last.AfterExtra = slices.Concat(last.AfterExtra, t.AfterExtra), nil
	} else if last.AfterExtra == nil {
		last.AfterExtra = hujson.Extra{}
	}
}

// value returns the entry as it was found, or else laid out like a neighbour with that indentation.
func (g *Guard) value(t table, indent string) (hujson.ValueTrimmed, error) {
	if g.written != nil {
		return g.written, nil
	}
	margin := strings.TrimLeft(indent, "\r\n")
	var text bytes.Buffer
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	enc.SetIndent(margin, margin[:len(margin)/(len(t.keys)+1)])
	if err := enc.Encode(g.Entry); err != nil {
		return nil, err
	}
	v, err := hujson.Parse([]byte(strings.ReplaceAll(text.String(), "\n", strings.TrimSuffix(indent, margin))))
	return v.Value, err
}

func pair(name string, value hujson.ValueTrimmed, before string) hujson.ObjectMember {
	return hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: hujson.Extra(before), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	}
}

// ensure returns the object that keys lead to, which it makes if need be.
func ensure(object *hujson.Object, keys []string) *hujson.Object {
	for _, key := range keys {
		inner, _ := descend(object, key)
		if inner == nil {
			inner = &hujson.Object{AfterExtra: hujson.Extra("\n")}
			table{Object: object}.replace(func(m hujson.ObjectMember) bool { return literal(m.Name) == key }, pair(key, inner, "\n"))
		}
		object = inner
	}
	return object
}

// indentation returns the line break and the spaces that come before a member, if it begins a line.
func indentation(before hujson.Extra) string {
	space := string(before[len(withoutIndentation(before)):])
	if i := strings.LastIndexByte(space, '\n'); i >= 0 {
		return strings.TrimPrefix(space, strings.TrimSuffix(space[:i], "\r"))
	}
	return ""
}

func withoutIndentation(before hujson.Extra) []byte { return bytes.TrimRight(before, " \t\r\n") }

// appendComments keeps the comments before a member, on a line of their own after others.
func appendComments(comments []byte, before hujson.Extra) []byte {
	more := withoutIndentation(before)
	if len(comments) > 0 && len(more) > 0 && more[0] != '\r' && more[0] != '\n' {
		comments = append(comments, '\n')
	}
	return append(comments, more...)
}
