//go:build !cgo

package engine

import (
	"context"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/ir"
)

// wasmtime is a C library, so this build has the interpreter alone.
const defaultKind = Interpreter

type machine struct{}

func compileMachine(context.Context, Program, Options) (*machine, error) { return nil, errNoWasm }

func buildMachine(*ir.Policy, ast.Value, Options) (*machine, error) { return nil, errNoWasm }

func (*machine) eval(context.Context, uint32, []byte) ([]byte, error) { return nil, errNoWasm }
