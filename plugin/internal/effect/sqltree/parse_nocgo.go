//go:build !cgo

package sqltree

import "github.com/wasilibs/go-pgquery/parser"

// parseToJSON is the same parser as with cgo, compiled to Wasm. Its first call
// takes a second or two.
var parseToJSON = parser.ParseToJSON
