package guest

import (
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/ir"
)

// Prepare rewrites a compiled module for planning: `not x` becomes `not { x }`.
//
// The plan of the first form takes reaching the end of a block for success.
// That is wrong when the planner nests blocks, as it does for a computed path:
// `not data.rules[name].allowed` would be false when allowed is false. The
// plan of the second form marks each success.
func Prepare(module *ast.Module) {
	ast.WalkExprs(module, func(e *ast.Expr) bool {
		if e.Negated {
			inner := e.Complement().NoWith()
			e.Negated, e.Terms = false, &ast.Not{Body: ast.NewBody(inner), Location: e.Location}
		}
		return false
	})
}

// not leaves the current block if the negated block succeeds.
func (f *function) not(s *ir.NotStmt) {
	mark, ok := s.Block.Stmts[len(s.Block.Stmts)-1].(*ir.IsDefinedStmt)
	if !ok {
		// This one is the planner's own, as it enumerates data that lies among
		// rules. It does that in another order than the interpreter.
		f.emit("call $defer")
		return
	}
	// The plan neither clears the mark for each turn of a loop, nor always
	// reaches the statement that tests it.
	f.emit("i32.const 0 local.set %s", f.local(mark.Source))
	f.block(s.Block)
	f.emit("local.get %s br_if 0", f.local(mark.Source))
}
