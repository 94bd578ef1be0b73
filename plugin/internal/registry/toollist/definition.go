package toollist

// Definition returns one tool of a model's API as it would be pinned, or nil if it declares no function.
func Definition(tool map[string]any) map[string]any { return asMCP(tool) }
