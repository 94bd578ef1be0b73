package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// list interprets statements one after the other.
func (a *analysis) list(stmts []*syntax.Stmt, worlds []world, in stream) outcome {
	if !a.descend() {
		return outcome{}
	}
	defer a.ascend()
	result := outcome{ok: worlds}
	for _, stmt := range stmts {
		result = a.each(stmt, a.after(result), in)
	}
	if len(stmts) > 1 {
		result.out = stream{}
	}
	return result
}

func (a *analysis) each(stmt *syntax.Stmt, worlds []world, in stream) outcome {
	if len(worlds) == 1 {
		return a.statement(stmt, worlds[0], in)
	}
	var result outcome
	for _, w := range worlds {
		result = a.merge(result, a.statement(stmt, w, in))
	}
	return result
}

func (a *analysis) statement(stmt *syntax.Stmt, w world, in stream) outcome {
	if !a.spend(0) {
		return outcome{}
	}
	in, mixed := a.redirect(stmt.Redirs, w, in)
	result := a.command(stmt.Cmd, w, in)
	if len(stmt.Redirs) > 0 { // if one fails, the command does not run
		result.failed = a.union(result.failed, []world{w})
	}
	if mixed {
		result.out = stream{}
	}
	if stmt.Negated {
		result.ok, result.failed = result.failed, result.ok
	}
	if stmt.Background {
		if a.trust.match(literals([]string{"&"})) == 0 {
			note(a, &a.facts.Processes, "a background job")
		}
		return either(w)
	}
	return result
}

func (a *analysis) command(cmd syntax.Command, w world, in stream) outcome {
	binary, isBinary := cmd.(*syntax.BinaryCmd)
	if _, simple := cmd.(*syntax.CallExpr); !simple && len(in.lines) > 0 && (!isBinary || binary.Op != syntax.Pipe) {
		in.own = false
		a.sharing++
		defer func() { a.sharing-- }()
	}
	if isBinary {
		return a.binary(binary, w, in)
	}
	here := []world{w}
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return a.call(cmd, w, in)
	case *syntax.Block:
		return a.list(cmd.Stmts, here, in)
	case *syntax.Subshell:
		return outcome{ok: here, failed: here, out: a.list(cmd.Stmts, here, in).out}
	case *syntax.IfClause:
		return a.branch(cmd, here, in)
	case *syntax.CaseClause:
		return a.choose(cmd, w, in)
	case *syntax.ForClause:
		return a.iterate(cmd, w, in)
	case *syntax.WhileClause:
		return a.repeat(here, func(worlds []world) (again, done []world) {
			test := a.list(cmd.Cond, worlds, in)
			if cmd.Until {
				test.ok, test.failed = test.failed, test.ok
			}
			return a.after(a.list(cmd.Do, test.ok, in)), test.failed
		})
	case *syntax.DeclClause:
		return either(a.declare(cmd, w))
	case *syntax.TestClause:
		a.condition(cmd.X, w)
	case *syntax.ArithmCmd:
		return either(a.arithmetic(cmd.X, w, true))
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return a.statement(cmd.Stmt, w, in)
		}
	case *syntax.FuncDecl:
		a.unknown("the command defines a function")
	default:
		a.unknown("%s is not analysed", source(cmd))
	}
	return either(w)
}

func (a *analysis) binary(cmd *syntax.BinaryCmd, w world, in stream) outcome {
	left := a.statement(cmd.X, w, in)
	switch cmd.Op {
	case syntax.AndStmt:
		return a.merge(outcome{failed: left.failed}, a.each(cmd.Y, left.ok, in))
	case syntax.OrStmt:
		return a.merge(outcome{ok: left.ok}, a.each(cmd.Y, left.failed, in))
	case syntax.PipeAll:
		left.out = stream{}
	case syntax.Pipe:
	}
	// Bash runs the end of a pipe in a subshell, and zsh does not.
	left.out.own = true
	right := a.statement(cmd.Y, w, left.out)
	result := either(a.union([]world{w}, a.after(right))...)
	result.out = right.out
	return result
}

func (a *analysis) branch(clause *syntax.IfClause, worlds []world, in stream) outcome {
	var result outcome
	for ; clause != nil; clause = clause.Else {
		test := a.list(clause.Cond, worlds, in) // an else has no test, and succeeds
		result = a.merge(result, a.list(clause.Then, test.ok, in))
		worlds = test.failed
	}
	return a.merge(result, outcome{ok: worlds})
}

func (a *analysis) choose(clause *syntax.CaseClause, w world, in stream) outcome {
	a.value(clause.Word, w)
	entering, leaving := []world{w}, []world{w}
	for _, item := range clause.Items {
		for _, from := range entering {
			for _, pattern := range item.Patterns {
				a.value(pattern, from)
			}
		}
		after := a.after(a.list(item.Stmts, entering, in))
		if leaving = a.union(leaving, after); item.Op != syntax.Break {
			entering = a.union(entering, after)
		}
	}
	return either(leaving...)
}

func (a *analysis) iterate(clause *syntax.ForClause, w world, in stream) outcome {
	if loop, ok := clause.Loop.(*syntax.CStyleLoop); ok {
		return a.repeat([]world{a.arithmetic(loop.Init, w, true)}, func(worlds []world) (again, done []world) {
			for _, w := range worlds {
				w = a.arithmetic(loop.Cond, w, true)
				done = append(done, w)
				for _, w := range a.after(a.list(clause.Do, []world{w}, in)) {
					again = append(again, a.arithmetic(loop.Post, w, true))
				}
			}
			return again, done
		})
	}
	loop, ok := clause.Loop.(*syntax.WordIter)
	if !ok || clause.Select || !loop.InPos.IsValid() {
		a.unknown("a select, or a loop over the positional parameters, is not analysed")
		return either(w)
	}
	name, items := loop.Name.Value, a.fields(loop.Items, w)
	// The variable is forgotten between rounds, so that rounds look alike.
	forget := func(worlds []world) (forgotten []world) {
		for _, w := range worlds {
			forgotten = a.union(forgotten, []world{w.with(name, anything)})
		}
		return forgotten
	}
	return a.repeat(forget([]world{w}), func(worlds []world) (again, done []world) {
		for _, w := range worlds {
			for _, item := range items {
				again = a.union(again, forget(a.after(a.list(clause.Do, []world{a.assign(w, name, item)}, in))))
			}
		}
		a.jumps = forget(a.jumps)
		return again, worlds
	})
}

// repeat runs the rounds of a loop until they lead to no new world.
func (a *analysis) repeat(worlds []world, round func([]world) (again, done []world)) outcome {
	const maxRounds = 8
	outer := a.jumps
	var seen, leaving, jumps []world
	for i := 0; len(worlds) > 0; i++ {
		if i == maxRounds {
			a.unknown("a loop keeps changing the working folder or a variable")
			break
		}
		seen, a.jumps = a.union(seen, worlds), nil
		again, done := round(worlds)
		jumps = a.union(jumps, a.jumps)
		leaving = a.union(leaving, done, jumps)
		worlds = slices.DeleteFunc(a.union(again, jumps), func(w world) bool { return slices.ContainsFunc(seen, w.equal) })
	}
	a.jumps = a.union(outer, jumps) // break 2 leaves the outer loop too
	return either(leaving...)
}
