package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/version"
)

// testedOPA are the versions of OPA on which both engines were compared in full.
// The translator relies on the shape of the planner's output, which OPA does not
// promise. A lookup that it misreads is undefined, and that can allow a call.
var testedOPA = []string{"1.22.4"}

// Untested says why the interpreter stands in for Wasm, in a build that has
// both. It is nil on a version of OPA that the translator was tested with.
func Untested() error {
	if defaultKind != Wasm || slices.Contains(testedOPA, version.Version) {
		return nil
	}
	return fmt.Errorf("policy runs on the interpreter, because the wasm engine was not tested with OPA %s, only with %s",
		version.Version, strings.Join(testedOPA, " and "))
}

// Kinds returns the engines that this build can use, its default first.
func Kinds() []string {
	if defaultKind != Wasm || Untested() != nil {
		return []string{Interpreter}
	}
	return []string{Wasm, Interpreter}
}
