//go:build cgo

package engine

import (
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/topdown/builtins"

	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
	"github.com/groundwall/groundwall/plugin/internal/policy/engine/guest"
)

var capabilities = sync.OnceValue(func() *ast.Capabilities { return ast.CapabilitiesForThisVersion() })

// A host runs builtins for one evaluation on Wasm. They are the interpreter's
// own functions, with the context that it would give them.
type host struct {
	ctx     context.Context
	builtin topdown.BuiltinContext
}

// call implements guest.Builtin. Ours answer in JSON, which the guest reads as it is.
func (h *host) call(name string, arguments guest.Arguments) (answer guest.Answer, err error) {
	ours := builtin.JSON(name)
	if ours == nil {
		answer.Term, err = h.callOPA(name, arguments.Terms())
		return answer, err
	}
	if answer.JSON, err = ours(h.ctx, arguments.Values()); err != nil || answer.JSON == nil || h.Cancelled() {
		return guest.Answer{}, guest.ErrDeferred
	}
	return answer, nil
}

func (h *host) callOPA(name string, arguments []*ast.Term) (*ast.Term, error) {
	declared, run := ast.BuiltinMap[name], topdown.GetBuiltin(name)
	if declared == nil || run == nil || declared.Relation || h.Cancelled() {
		return nil, guest.ErrDeferred
	}
	if h.builtin.Context == nil {
		h.builtin = topdown.BuiltinContext{
			Context:      h.ctx,
			Cancel:       h,
			Metrics:      metrics.NoOp(),
			Seed:         rand.Reader,
			Time:         ast.NewTerm(ast.Number(strconv.FormatInt(time.Now().UnixNano(), 10))),
			Cache:        builtins.Cache{},
			Location:     &ast.Location{},
			Capabilities: capabilities(),
		}
	}
	var results []*ast.Term
	err := run(h.builtin, arguments, func(result *ast.Term) error {
		results = append(results, result)
		return h.ctx.Err()
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", guest.ErrDeferred, err)
	case len(results) == 0:
		return nil, nil
	case len(results) > 1:
		return nil, guest.ErrDeferred
	case declared.Decl.Result() == nil:
		return ast.BooleanTerm(true), nil
	}
	return results[0], nil
}

// Cancelled implements topdown.Cancel, which long builtins poll.
func (h *host) Cancelled() bool { return h.ctx.Err() != nil }

// Cancel implements topdown.Cancel. Only the context stops an evaluation.
func (*host) Cancel() {}
