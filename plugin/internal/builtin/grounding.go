package builtin

// Grounding is the part of a [Scene] that the grounding builtins read.
type Grounding struct{}

var groundingBuiltins []entry
