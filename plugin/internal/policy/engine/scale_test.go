package engine

import (
	"fmt"
	"testing"
)

// BenchmarkScale shows how the time of one evaluation grows with its input.
func BenchmarkScale(b *testing.B) {
	for _, c := range [][2]string{
		{"scan", `main := count([x | some x in input; x.id == "none"])`},
		{"set", `main := count({x.id | some x in input})`},
		{"object", `main := count({x.id: x | some x in input})`},
		{"walk", `main := count([v | walk(input, [_, v]); is_string(v)])`},
	} {
		for _, n := range []int{1000, 10_000, 100_000} {
			g, rows := seeded(1), make([]any, n)
			for i := range rows {
				rows[i] = map[string]any{"id": fmt.Sprint(g.Uint64())}
			}
			input := mustJSON(b, rows)
			for _, kind := range Kinds() {
				b.Run(fmt.Sprintf("%s/%d/%s", c[0], n, kind), func(b *testing.B) {
					e := mustCompile(b, program(c[1]), Options{Kind: kind})
					for b.Loop() {
						if _, _, err := e.Eval(b.Context(), input); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		}
	}
}
