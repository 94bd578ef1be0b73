package guest

import "github.com/open-policy-agent/opa/v1/ir"

// assignment translates s if it is a statement that makes or changes a value.
func (f *function) assignment(s ir.Stmt) bool {
	switch s := s.(type) {
	case *ir.AssignVarStmt:
		f.emit("%s local.set %s", f.operand(s.Source), f.local(s.Target))
	case *ir.AssignVarOnceStmt:
		f.emit("local.get %[1]s %[2]s call $once local.set %[1]s", f.local(s.Target), f.operand(s.Source))
	case *ir.ResetLocalStmt:
		f.emit("i32.const 0 local.set %s", f.local(s.Target))
	case *ir.LenStmt:
		f.emit("%s i32.load offset=4 i64.extend_i32_u call $integer local.set %s", f.operand(s.Source), f.local(s.Target))
	case *ir.MakeArrayStmt:
		f.begin(s.Target, kindArray, int(s.Capacity))
	case *ir.MakeObjectStmt:
		f.begin(s.Target, kindObject, 2*f.additions[s.Target])
	case *ir.MakeSetStmt:
		f.begin(s.Target, kindSet, f.additions[s.Target])
	case *ir.ArrayAppendStmt:
		f.emit("local.get %s %s call $append", f.local(s.Array), f.operand(s.Value))
	case *ir.SetAddStmt:
		add := "call $add"
		if f.gathering[s.Set] {
			add = "i32.const 0 call $gather"
		}
		f.emit("local.get %s %s %s", f.local(s.Set), f.operand(s.Value), add)
	case *ir.ObjectInsertStmt:
		f.settle(s.Object)
		f.emit("local.get %s %s %s call $insert", f.local(s.Object), f.operand(s.Key), f.operand(s.Value))
	case *ir.ObjectInsertOnceStmt:
		insert := "$insert"
		if f.gathering[s.Object] {
			insert = "$gather"
		}
		f.emit("local.get %s %s %s call $seal call %s", f.local(s.Object), f.operand(s.Key), f.operand(s.Value), insert)
	case *ir.ObjectMergeStmt:
		f.emit("local.get %s local.get %s call $merge local.set %s", f.local(s.A), f.local(s.B), f.local(s.Target))
	case *ir.ResultSetAddStmt:
		f.emit("local.get $result local.get %s call $once local.set $result", f.local(s.Value))
	default:
		return false
	}
	return true
}

// begin makes an empty collection. A rule's is gathered until it returns.
func (f *function) begin(target ir.Local, kind, room int) {
	f.emit("i32.const %d i32.const %d call $collection local.set %s", kind, room, f.local(target))
	f.gathering[target] = target == f.result
}

// comprehension translates the first two statements if they make a set or an
// object and then fill it from a block.
func (f *function) comprehension(statements []ir.Stmt) bool {
	if len(statements) < 2 {
		return false
	}
	body, ok := statements[1].(*ir.BlockStmt)
	if !ok {
		return false
	}
	var target ir.Local
	switch s := statements[0].(type) {
	case *ir.MakeSetStmt:
		target = s.Target
	case *ir.MakeObjectStmt:
		target = s.Target
	default:
		return false
	}
	f.assignment(statements[0])
	f.gathering[target] = true
	f.control(body)
	f.settle(target)
	delete(f.gathering, target)
	return true
}

// settle puts a collection in order, if it is being gathered.
func (f *function) settle(collection ir.Local) {
	if f.gathering[collection] {
		f.emit("local.get %s call $settle", f.local(collection))
	}
}
