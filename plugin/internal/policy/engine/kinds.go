package engine

import "slices"

// Kinds returns the engines that this build has, its default first.
func Kinds() []string { return slices.Compact([]string{defaultKind, Interpreter}) }
