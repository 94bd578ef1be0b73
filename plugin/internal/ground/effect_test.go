package ground

import (
	"fmt"
	"os"
	"reflect"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ground/toolspec"
)

func TestEffectFromPinnedWords(t *testing.T) {
	for _, c := range []struct {
		name, description string
		want              toolspec.Effect
	}{
		{"list_merge_requests", "", toolspec.Reads},
		{"list_deleted_files", "", toolspec.Reads},
		{"Weather_1_GetWeather", "", toolspec.Reads},
		{"order_details", "Retrieves the details of an order.", toolspec.Reads},
		{"order_pizza", "Orders a pizza.", toolspec.Writes},
		{"get_or_create_user", "", toolspec.Writes},
		{"list_leave_requests", "Gets the pending requests.", toolspec.Reads},
		{"list_remove", "Removes an item from a list.", toolspec.Writes},
		{"mark_as_read", "", toolspec.Writes},
		{"email_send", "", toolspec.Writes},
		{"cordon", "Cordons a node.", toolspec.Writes},
		{"NewsTool", "News of the world.", toolspec.Unknown},
		{"open_door", "", toolspec.Unknown},
	} {
		ix := index(t, nil, definition("s/"+c.name, c.description))
		if got := ix.Spec(ix.registry.Tools()[0]).Effect; got != c.want {
			t.Errorf("%s: %s, want %s", c.name, got, c.want)
		}
	}
	claimed := definition("s/get_report", "")
	claimed["annotations"] = map[string]any{"readOnlyHint": false}
	if ix := index(t, nil, claimed); !ix.Writes(ix.registry.Tools()[0]) {
		t.Error("a name overruled an annotation")
	}
}

// TestEffectOfPublicTools hides the annotations of real tools, and reads their
// effect from their words. Only a write that is taken for a read is a danger.
func TestEffectOfPublicTools(t *testing.T) {
	text, err := os.ReadFile(harness.Data(t, "eval/catalogue/tools.json"))
	must(t, err)
	list, err := canon.ParseDocument(text)
	must(t, err)
	definitions, stated := as[[]any](as[map[string]any](list)["tools"]), map[string]bool{}
	for _, v := range definitions {
		d := as[map[string]any](v)
		if readOnly, ok := as[map[string]any](d["annotations"])["readOnlyHint"].(bool); ok {
			stated[fmt.Sprint(d["server"], "/", d["name"])] = readOnly
		}
		delete(d, "annotations")
	}
	counts := map[string]int{}
	ix := index(t, nil, definitions...)
	for _, tool := range ix.registry.Tools() {
		p := ix.Spec(tool)
		if again := toolspec.Read(ix.lex, tool, ix.description(tool), p.Entry()); !reflect.DeepEqual(again.Entry(), p.Entry()) || again.Verb != p.Verb {
			t.Errorf("%s is read otherwise with its entry: %+v, and %+v", tool.ID, again.Entry(), p.Entry())
		}
		counts[string(p.Effect)]++
		if readOnly, ok := stated[tool.ID]; ok {
			counts[fmt.Sprintf("%s, read-only %t", p.Effect, readOnly)]++
			if p.Effect == toolspec.Reads && !readOnly {
				t.Errorf("%s is taken for a read", tool.ID)
			}
		}
	}
	if t.Log(counts); counts["read, read-only true"] < 50 {
		t.Error("too few reads were recognised")
	}
}
