package builtin

import "github.com/groundwall/groundwall/plugin/internal/ground"

// Grounding is the part of a [Scene] that the grounding builtins read.
type Grounding struct {
	Story  ground.Story
	Reader *ground.Reader
}

var groundingBuiltins []entry
