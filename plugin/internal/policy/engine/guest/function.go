package guest

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/ir"
)

// A function is one planned function being translated. Each block of the plan
// becomes a Wasm block, which an undefined statement leaves with br 0.
type function struct {
	*module
	body      strings.Builder
	result    ir.Local
	locals    map[ir.Local]string
	count     int               // of Wasm locals, parameters included
	additions additions         // within the current outermost block
	gathering map[ir.Local]bool // the collections that may be out of order; see sort.wat
}

// translate returns fn's signature with its locals, and code that leaves its
// value in $result.
func (m *module) translate(fn *ir.Func) (signature, body string) {
	f := &function{module: m, result: fn.Return, locals: map[ir.Local]string{}, gathering: map[ir.Local]bool{}}
	for _, parameter := range fn.Params {
		f.local(parameter)
	}
	f.locals[fn.Return] = "$result"
	for _, block := range fn.Blocks {
		f.additions = additions{}
		_ = ir.Walk(f.additions, block) // its Visit never fails
		f.block(block)
	}
	f.settle(fn.Return)
	return fmt.Sprintf("(param%s) (result i32) (local%s) (local $result i32)",
		strings.Repeat(" i32", len(fn.Params)), strings.Repeat(" i32", f.count-len(fn.Params))), f.body.String()
}

func (f *function) emit(format string, arguments ...any) {
	fmt.Fprintf(&f.body, format, arguments...)
	f.body.WriteByte('\n')
}

func (f *function) temporary() string {
	f.count++
	return strconv.Itoa(f.count - 1)
}

func (f *function) local(l ir.Local) string {
	if _, ok := f.locals[l]; !ok {
		f.locals[l] = f.temporary()
	}
	return f.locals[l]
}

// operand returns the instruction that pushes o.
func (f *function) operand(o ir.Operand) string {
	if l, ok := o.Value.(ir.Local); ok {
		return "local.get " + f.local(l)
	}
	return fmt.Sprint("i32.const ", f.constant(f.scalar(o)))
}

func (f *function) block(b *ir.Block) {
	f.emit("block")
	f.statements(b.Stmts)
	f.emit("end")
}

func (f *function) statements(statements []ir.Stmt) {
	for len(statements) > 0 {
		if l, ok := f.literal(statements); ok {
			f.emit("i32.const %d local.set %s", f.constant(l.value.Value), f.local(l.target))
			statements = statements[l.length:]
			continue
		}
		if f.comprehension(statements) {
			statements = statements[2:]
			continue
		}
		if s := statements[0]; !f.control(s) && !f.condition(s) && !f.assignment(s) {
			panic(failure{fmt.Errorf("the plan has an unknown statement, %T", s)})
		}
		statements = statements[1:]
	}
}

// control translates s if it is a statement that nests, jumps or calls.
func (f *function) control(s ir.Stmt) bool {
	switch s := s.(type) {
	case *ir.NopStmt, *ir.ReturnLocalStmt: // only ever the last statement, of $result
	case *ir.BlockStmt:
		for _, b := range s.Blocks {
			f.block(b)
		}
	case *ir.BreakStmt:
		f.emit("br %d", s.Index)
	case *ir.ScanStmt:
		f.scan(s)
	case *ir.NotStmt:
		f.not(s)
	case *ir.WithStmt:
		f.with(s)
	case *ir.CallDynamicStmt:
		f.callDynamic(s)
	case *ir.CallStmt:
		f.call(s)
	default:
		return false
	}
	return true
}

// condition translates s if it is a statement that can be undefined.
func (f *function) condition(s ir.Stmt) bool {
	const wrongKind = "%s i32.load8_u i32.const %d i32.ne br_if 0"
	switch s := s.(type) {
	case *ir.DotStmt:
		if source, ok := s.Source.Value.(ir.Local); ok {
			f.settle(source)
		}
		f.emit("%s %s call $get local.tee %s i32.eqz br_if 0", f.operand(s.Source), f.operand(s.Key), f.local(s.Target))
	case *ir.EqualStmt:
		f.emit("%s br_if 0", f.differ(s.A, s.B))
	case *ir.NotEqualStmt:
		f.emit("%s i32.eqz br_if 0", f.differ(s.A, s.B))
	case *ir.IsArrayStmt:
		f.emit(wrongKind, f.operand(s.Source), kindArray)
	case *ir.IsObjectStmt:
		f.emit(wrongKind, f.operand(s.Source), kindObject)
	case *ir.IsSetStmt:
		f.emit(wrongKind, f.operand(s.Source), kindSet)
	case *ir.IsDefinedStmt:
		f.emit("local.get %s i32.eqz br_if 0", f.local(s.Source))
	case *ir.IsUndefinedStmt:
		f.emit("local.get %s br_if 0", f.local(s.Source))
	default:
		return false
	}
	return true
}

// differ returns code that pushes 0 if a and b are equal.
func (f *function) differ(a, b ir.Operand) string {
	operands := f.operand(a) + " " + f.operand(b)
	if _, ok := b.Value.(ir.Bool); ok {
		return operands + " i32.ne"
	}
	return operands + " call $compare"
}

func (f *function) call(s *ir.CallStmt) {
	if fn := f.planned[s.Func]; fn != nil && len(fn.Params) != len(s.Args) {
		f.emit("call $defer") // a computed path has led to a function, not a rule
		return
	}
	for _, argument := range s.Args {
		f.emit("%s", f.operand(argument))
	}
	f.emit("call %s local.tee %s i32.eqz br_if 0", f.callee(s.Func, len(s.Args)), f.local(s.Result))
}

// scan loops over a collection. An undefined statement in the body goes on to
// the next element.
func (f *function) scan(s *ir.ScanStmt) {
	source, i, n := f.temporary(), f.temporary(), f.temporary()
	f.emit("local.get %s local.tee %s call $scan local.set %s i32.const 0 local.set %s", f.local(s.Source), source, n, i)
	f.emit("block loop local.get %s local.get %s i32.ge_u br_if 1", i, n)
	f.emit("local.get %s local.get %s call $key local.set %s", source, i, f.local(s.Key))
	f.emit("local.get %s local.get %s call $element local.set %s", source, i, f.local(s.Value))
	f.emit("local.get %[1]s i32.const 1 i32.add local.set %[1]s", i)
	f.statements(s.Block.Stmts)
	f.emit("br 0 end end")
}

// with runs a block with input or data replaced, and no rule remembered.
func (f *function) with(s *ir.WithStmt) {
	path := make([]*ast.Term, len(s.Path))
	for i, index := range s.Path {
		path[i] = ast.StringTerm(f.policy.Static.Strings[index].Value)
	}
	document, saved, memo, undefined := f.local(s.Local), f.temporary(), f.temporary(), f.temporary()
	f.emit("global.get $memo local.set %s call $forget", memo)
	f.emit("local.get %[1]s local.tee %[2]s i32.const %[3]d i32.const 0 %[4]s call $replace local.set %[1]s",
		document, saved, f.constant(ast.NewArray(path...)), f.operand(s.Value))
	f.emit("i32.const 1 local.set %s block", undefined)
	f.statements(s.Block.Stmts)
	f.emit("i32.const 0 local.set %s end", undefined)
	f.emit("local.get %s local.set %s local.get %s global.set $memo", saved, document, memo)
	f.emit("local.get %s br_if 0", undefined)
}
