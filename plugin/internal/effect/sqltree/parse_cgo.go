//go:build cgo

package sqltree

import "github.com/pganalyze/pg_query_go/v6/parser"

var parseToJSON, scanToProtobuf = parser.ParseToJSON, parser.ScanToProtobuf
