package engine

// For the tests on the real gate, which import packages that import this one.

type (
	Comparison = comparison
	Generator  = generator
)

var (
	NeedWasm = needWasm
	Seeded   = seeded
	MustJSON = mustJSON
)

func (e *Engine) Program() Program { return e.program }

func (g generator) Value(depth int) any { return g.value(depth) }

func (c *comparison) Answered() int { return c.values }
