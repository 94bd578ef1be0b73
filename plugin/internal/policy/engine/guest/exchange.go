package guest

import "github.com/open-policy-agent/opa/v1/ast"

// Begin discards the last evaluation, and sets up the next call of the
// module's "eval" to run a plan on input. Nil leaves the input undefined.
func (h *Heap) Begin(plan uint32, input []byte) (err error) {
	defer catch(&err)
	h.sync()
	if len(h.terms) > 1024 { // clearing a map costs its largest size, every time
		h.terms, h.origins = map[Value]*ast.Term{}, map[*ast.Term]Value{}
	}
	clear(h.terms)
	clear(h.origins)
	h.pending = h.pending[:0]
	h.put(atNext, h.word(atBase))
	h.put(atPlan, plan)
	h.put(atInput, 0)
	if input != nil {
		h.put(atInput, h.writeJSON(input))
	}
	return nil
}

// Result returns as JSON the one variable that the plan bound, or nil if the
// plan was undefined. The JSON may be limit bytes long.
func (h *Heap) Result(limit int) (out []byte, err error) {
	defer catch(&err)
	h.sync()
	bindings := h.word(atResult)
	if bindings == 0 {
		return nil, nil
	}
	return h.appendJSON(make([]byte, 0, 512), h.item(bindings, 1), limit), nil
}

// A Builtin computes one call.
type Builtin func(name string, arguments Arguments) (Answer, error)

// Arguments are those of the call being served, in whichever form is asked for.
type Arguments struct{ heap *Heap }

// Terms returns them as OPA's builtins take them.
func (a Arguments) Terms() []*ast.Term { return readArguments(a.heap, a.heap.read) }

// Values returns them as JSON values.
func (a Arguments) Values() []any { return readArguments(a.heap, a.heap.plainValue) }

func readArguments[T any](h *Heap, read func(Value) T) []T {
	arguments := make([]T, 0, 4)
	for at := uint32(atArguments); h.word(at) != 0; at += 4 {
		arguments = append(arguments, read(h.word(at)))
	}
	return arguments
}

// An Answer is a builtin's result in either form. Its zero value is undefined.
type Answer struct {
	Term *ast.Term
	JSON []byte
}

// Serve answers the guest's call of its import "host". After an error, the
// evaluation must be trapped.
func (h *Heap) Serve(builtin Builtin) (err error) {
	defer catch(&err)
	h.sync()
	switch request := h.word(atRequest); request {
	case requestDefer:
		return ErrDeferred
	case requestMemory:
		return ErrMemory
	case requestCompare:
		order := ast.NumberCompare(h.number(h.word(atArguments)), h.number(h.word(atArguments+4)))
		h.put(atResult, uint32(min(max(order, -1), 1)+1)) //nolint:gosec // 0, 1 or 2
		return nil
	default:
		name, _ := h.read(request).Value.(ast.String)
		result, err := builtin(string(name), Arguments{h})
		if err != nil {
			return err
		}
		var v Value
		if result.JSON != nil {
			v = h.writeJSON(result.JSON)
		} else if result.Term != nil {
			v = h.write(result.Term.Value)
		}
		h.put(atResult, v)
		return nil
	}
}
