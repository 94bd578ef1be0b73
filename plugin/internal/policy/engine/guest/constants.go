package guest

import (
	"strconv"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/ir"
)

// A growingMemory holds a module's first memory while it is translated.
type growingMemory struct{ bytes []byte }

func (m *growingMemory) Bytes() []byte { return m.bytes }

func (m *growingMemory) Grow(pages uint32) bool {
	m.bytes = append(m.bytes, make([]byte, pages*PageSize)...)
	return true
}

// newImage returns a heap with the frame and the values at fixed addresses.
func newImage() *Heap {
	h := NewHeap(&growingMemory{make([]byte, PageSize)})
	h.put(theNull, kindNull)
	h.put(theFalse, kindBoolean)
	h.put(theTrue, kindBoolean)
	h.put(atNext, theIntegers)
	for i := range smallIntegers {
		h.writeNumber(strconv.Itoa(i))
	}
	return h
}

// constant returns the address of value in the image.
func (m *module) constant(value ast.Value) Value {
	key := value.String()
	v, ok := m.constants[key]
	if !ok {
		v = m.image.write(value)
		m.constants[key] = v
	}
	return v
}

// A literal is a value that a run of statements builds from constants alone.
// It is written to the image, so that no evaluation builds it again.
type literal struct {
	target ir.Local
	value  *ast.Term
	length int // of the run
}

// literal recognises the literal that statements start with, if any.
func (f *function) literal(statements []ir.Stmt) (literal, bool) {
	if len(statements) == 0 {
		return literal{}, false
	}
	switch s := statements[0].(type) {
	case *ir.MakeNullStmt:
		return literal{s.Target, ast.NullTerm(), 1}, true
	case *ir.MakeNumberRefStmt:
		return literal{s.Target, ast.NewTerm(ast.Number(f.policy.Static.Strings[s.Index].Value)), 1}, true
	case *ir.MakeNumberIntStmt:
		return literal{s.Target, ast.IntNumberTerm(int(s.Value)), 1}, true
	case *ir.AssignIntStmt:
		return literal{s.Target, ast.IntNumberTerm(int(s.Value)), 1}, true
	case *ir.MakeArrayStmt:
		items, n := f.items(s.Target, statements)
		return literal{s.Target, ast.ArrayTerm(items...), n}, n > 0
	case *ir.MakeSetStmt:
		items, n := f.items(s.Target, statements)
		return literal{s.Target, ast.SetTerm(items...), n}, n > 0
	case *ir.MakeObjectStmt:
		items, n := f.items(s.Target, statements)
		object := ast.NewObject()
		for i := 0; i+1 < len(items); i += 2 {
			object.Insert(items[i], items[i+1])
		}
		return literal{s.Target, ast.NewTerm(object), n}, n > 0
	}
	return literal{}, false
}

// items follows the statements that fill a new collection, and returns what
// they put in and how many they are. That is 0 unless all of it is constant.
func (f *function) items(collection ir.Local, statements []ir.Stmt) (items []*ast.Term, n int) {
	if collection == f.result {
		return nil, 0 // other blocks fill it
	}
	n = 1
	for range f.additions[collection] {
		parts := map[ir.Val]*ast.Term{}
		for part, ok := f.literal(statements[n:]); ok; part, ok = f.literal(statements[n:]) {
			parts[part.target] = part.value
			n += part.length
		}
		if n == len(statements) {
			return nil, 0
		}
		target, operands := addition(statements[n])
		if operands == nil || target != collection {
			return nil, 0
		}
		for _, operand := range operands {
			item := parts[operand.Value]
			if value := f.scalar(operand); value != nil {
				item = ast.NewTerm(value)
			}
			if item == nil {
				return nil, 0
			}
			items = append(items, item)
		}
		n++
	}
	return items, n
}

// scalar returns the value of an operand, or nil if it is a local.
func (m *module) scalar(operand ir.Operand) ast.Value {
	switch v := operand.Value.(type) {
	case ir.Bool:
		return ast.Boolean(v)
	case ir.StringIndex:
		return ast.String(m.policy.Static.Strings[v].Value)
	}
	return nil
}

// addition returns the collection that s adds to and what it adds, or nil.
func addition(s ir.Stmt) (ir.Local, []ir.Operand) {
	switch s := s.(type) {
	case *ir.ArrayAppendStmt:
		return s.Array, []ir.Operand{s.Value}
	case *ir.SetAddStmt:
		return s.Set, []ir.Operand{s.Value}
	case *ir.ObjectInsertStmt:
		return s.Object, []ir.Operand{s.Key, s.Value}
	case *ir.ObjectInsertOnceStmt:
		return s.Object, []ir.Operand{s.Key, s.Value}
	}
	return 0, nil
}

// additions counts the statements that add to each local. It is an ir.Visitor.
type additions map[ir.Local]int

func (additions) Before(any) {}
func (additions) After(any)  {}

func (a additions) Visit(x any) (ir.Visitor, error) {
	if s, ok := x.(ir.Stmt); ok {
		if target, operands := addition(s); operands != nil {
			a[target]++
		}
	}
	return a, nil
}
