//go:build !cgo

package sqltree

import "github.com/wasilibs/go-pgquery/parser"

// This is the same parser as with cgo, compiled to Wasm. Its first call
// takes a second or two.
var parseToJSON, scanToProtobuf = parser.ParseToJSON, parser.ScanToProtobuf
