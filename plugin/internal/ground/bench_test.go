package ground

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// BenchmarkFacts times a call of a known task. Compare the rows: neither the
// registry nor the history should matter.
func BenchmarkFacts(b *testing.B) {
	for _, size := range []struct{ tools, results int }{{100, 10}, {10_000, 10}, {100, 200}} {
		b.Run(fmt.Sprintf("tools=%d/results=%d", size.tools, size.results), func(b *testing.B) {
			definitions := []any{definition("desk/close_ticket", "Close a support ticket.", "ticket_id", "queue")}
			for i := range size.tools - 1 {
				definitions = append(definitions, definition(fmt.Sprintf("s%d/close_ticket", i), "Close a ticket elsewhere.", "id"))
			}
			ix := index(b, nil, definitions...)
			c := callOf(b, ix, "desk/close_ticket", `{"ticket_id": 7, "queue": "billing"}`, "Close the oldest ticket in the billing queue")
			for i := range size.results {
				c.Story.Results = append(c.Story.Results, Result{Tool: "desk/get_ticket", Value: map[string]any{
					"id": json.Number(fmt.Sprint(i)), "body": fmt.Sprintf("Please call me about billing, on line %d.", i+1000),
				}})
			}
			r := ix.NewReader()
			b.ReportAllocs()
			_, err := r.Facts(b.Context(), c)
			for err == nil && b.Loop() {
				_, err = r.Facts(b.Context(), c)
			}
			must(b, err)
		})
	}
}

// BenchmarkFirstCall times a task's first call after a long text, as a turn and as a result. The two should cost alike.
func BenchmarkFirstCall(b *testing.B) {
	ix := index(b, testModels(b), shop...)
	must(b, ix.Prepare(b.Context(), Embeddings))
	for _, size := range []int{20 << 10, 100 << 10, 1000 << 10} {
		var text strings.Builder
		for i := 0; text.Len() < size; i++ {
			fmt.Fprintf(&text, "The parcel for order %d left the depot on May 5 and is on its way. It was late. We are sorry. Please write to help@example.com.\n", i)
		}
		for _, as := range []string{"turn", "result"} {
			b.Run(fmt.Sprintf("%dKiB/%s", size>>10, as), func(b *testing.B) {
				for b.Loop() {
					c := callOf(b, ix, "refund_order", `{"order_id": "A-1"}`, fmt.Sprintf("Refund order A-1, case %d.\n", rand.Int())) // no cache has it
					if c.Matcher = Embeddings; as == "turn" {
						c.Story.Turns[0].Text += text.String()
					} else {
						c.Story.Results = []Result{{Value: text.String()}}
					}
					factsOf(b, ix, c)
				}
			})
		}
	}
}
