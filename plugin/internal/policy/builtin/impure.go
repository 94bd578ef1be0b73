package builtin

import (
	"encoding/json"
	"errors"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/types"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// OPA's own impure builtins go on the tape too. Outside a decision there is no
// tape, and they run as they always do.
func init() {
	for _, b := range ast.DefaultBuiltins {
		// These two read the clock, though OPA does not mark them.
		clocked := b == ast.CryptoX509ParseAndVerifyCertificates || b == ast.CryptoX509ParseAndVerifyCertificatesWithOptions
		if run := topdown.GetBuiltin(b.Name); run != nil && (b.Nondeterministic || clocked) {
			b.CanSkipBctx = false // the tape is in the context
			topdown.RegisterBuiltinFunc(b.Name, taped(b, run))
		}
	}
}

func taped(b *ast.Builtin, run topdown.BuiltinFunc) topdown.BuiltinFunc {
	return func(bctx topdown.BuiltinContext, operands []*ast.Term, yield func(*ast.Term) error) error {
		var tape *Tape
		if bctx.Context != nil {
			_, tape = from(bctx.Context)
		}
		if tape == nil {
			return run(bctx, operands, yield)
		}
		// Only a digest of the arguments is kept: they hold credentials and keys.
		digest := canon.Sum([]byte(ast.NewArray(operands[:b.Decl.Arity()]...).String()))
		text, err := tape.play(b.Name, volatile, digest, func() (text []byte, err error) {
			err = run(bctx, operands, func(result *ast.Term) error {
				v, err := ast.JSON(result.Value)
				if err == nil {
					text, err = json.Marshal(v)
				}
				return err
			})
			if failed, ok := errors.AsType[*topdown.Error](err); ok {
				err = errors.New(failed.Message) // the place is added below, in a replay too
			}
			return text, err
		})
		if err != nil {
			failed := &topdown.Error{Code: topdown.BuiltinErr, Message: err.Error(), Location: bctx.Location}
			if errors.Is(err, ErrNotRecorded) {
				failed.Message = b.Name + ": " + failed.Message
			}
			return topdown.Halt{Err: failed.Wrap(err)}
		}
		if text == nil {
			return nil
		}
		// The decision sees what its replay will see: the answer as recorded.
		result, err := restore(text, b.Decl.Result())
		if err != nil {
			return err
		}
		return yield(result)
	}
}

// restore turns a recorded answer into a value of the declared type. JSON has
// no sets.
func restore(text []byte, declared types.Type) (*ast.Term, error) {
	var v any
	if err := canon.Unmarshal(text, &v); err != nil {
		return nil, err
	}
	value, err := ast.InterfaceToValue(v)
	if err != nil {
		return nil, err
	}
	_, isSet := declared.(*types.Set)
	if members, ok := value.(*ast.Array); ok && isSet {
		set := ast.NewSet()
		members.Foreach(set.Add)
		value = set
	}
	return ast.NewTerm(value), nil
}
