package builtin

import (
	"fmt"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// Rego orders any two values, by their types first. Every number is less than
// every string, so a limit that was typed as "2,500" lets any amount pass. Each
// builtin that orders has a strict twin, which fails instead.
//
// Null keeps its place below the numbers: it is how a call leaves a value out.
var orderings = []*ast.Builtin{ast.LessThan, ast.LessThanEq, ast.GreaterThan, ast.GreaterThanEq, ast.Min, ast.Max}

const strictPrefix = "groundwall.strict."

func init() {
	for _, b := range orderings {
		ast.RegisterBuiltin(&ast.Builtin{
			Name:        strictPrefix + b.Name,
			Description: "Is " + b.Name + ", but fails on a number beside a value of another type.",
			Decl:        b.Decl,
		})
		topdown.RegisterBuiltinFunc(strictPrefix+b.Name, strict(b))
	}
}

// Orders reports whether an expression of a compiled module orders values.
func Orders(e *ast.Expr) bool {
	return e.IsCall() && slices.ContainsFunc(orderings, func(b *ast.Builtin) bool { return b.Ref().Equal(e.Operator()) })
}

// OrderStrictly makes a compiled module call the strict twins.
func OrderStrictly(module *ast.Module) {
	ast.WalkExprs(module, func(e *ast.Expr) bool {
		if Orders(e) {
			twin := ast.BuiltinMap[strictPrefix+e.Operator().String()]
			e.Terms = append([]*ast.Term{ast.NewTerm(twin.Ref())}, e.Operands()...)
		}
		return false
	})
}

func strict(b *ast.Builtin) topdown.BuiltinFunc {
	run := topdown.GetBuiltin(b.Name)
	return func(bctx topdown.BuiltinContext, operands []*ast.Term, yield func(*ast.Term) error) error {
		values := operands[:b.Decl.Arity()]
		if collection, ok := values[0].Value.(interface{ Foreach(func(*ast.Term)) }); ok && b.Infix == "" {
			values = nil
			collection.Foreach(func(t *ast.Term) { values = append(values, t) })
		}
		other := besideNumber(values)
		if other == "" {
			return run(bctx, operands, yield)
		}
		// The values stay out of it: one may be from a result that is withheld.
		message := "a number is ordered against a value of type " + other
		if at := bctx.Location; at != nil && len(at.Text) > 0 {
			message += fmt.Sprintf(" in `%.120s`", at.Text)
		}
		return topdown.Halt{Err: &topdown.Error{
			Code: topdown.TypeErr, Location: bctx.Location,
			Message: message + ": write a limit as plain digits, and read a string with to_number",
		}}
	}
}

// besideNumber returns the type of a value that is not a number, if another is one.
func besideNumber(values []*ast.Term) string {
	number, other := false, ""
	for _, t := range values {
		switch t.Value.(type) {
		case ast.Number:
			number = true
		case ast.Null:
		default:
			other = ast.ValueName(t.Value)
		}
	}
	if !number {
		return ""
	}
	return other
}
