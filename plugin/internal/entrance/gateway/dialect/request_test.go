package dialect

import (
	"runtime"
	"strings"
	"testing"
)

func TestManyItemsAreJoinedInOnePass(t *testing.T) {
	const items, text = 5000, "a hundred bytes of text, more or less, that a client sends again and again in items of their own ..."
	for _, role := range []string{"system", "assistant"} {
		item := `{"role":"` + role + `","content":"` + text + `"}`
		body := []byte(`{"input":[` + strings.Repeat(item+",", items-1) + item + `]}`)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		r, err := Read(Responses, body, nil)
		runtime.ReadMemStats(&after)
		if err != nil {
			t.Fatal(err)
		}
		joined := r.Instructions
		for _, m := range r.Messages {
			joined += m.Text
		}
		if used := after.TotalAlloc - before.TotalAlloc; joined != strings.Repeat(text+"\n\n", items-1)+text || used > 100*uint64(len(body)) {
			t.Errorf("%s: %d bytes were joined, with %d bytes of memory", role, len(joined), used)
		}
	}
}
