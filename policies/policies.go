// Package policies embeds the gate's Rego, its default settings and word
// lists, and the schemas of a bundle's data. Start at groundwall/gate/gate.rego.
package policies

import "embed"

// FS holds the folders groundwall, defaults, words and schemas. Their layout
// is not a promise; "groundwall init --eject" is the way to a copy.
//
//go:embed groundwall defaults words schemas
var FS embed.FS
