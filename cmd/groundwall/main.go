// Groundwall is OPA with a plugin that verifies an AI agent's tool call before it runs.
package main

import (
	"os"

	"github.com/groundwall/groundwall/plugin/cli"
)

func main() {
	paceCollector()
	os.Exit(cli.Main())
}
