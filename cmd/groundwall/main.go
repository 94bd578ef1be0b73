// Groundwall is OPA with a plugin that verifies an AI agent's tool call before it runs.
package main

import (
	"os"

	_ "github.com/groundwall/groundwall/cmd/groundwall/internal/heap" // paces the garbage collector
	"github.com/groundwall/groundwall/plugin/cli"
)

func main() {
	os.Exit(cli.Main())
}
