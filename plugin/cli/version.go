package cli

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/policy/engine"
)

// release is set by "make dist". Other builds have what Go recorded.
var release string

// extendVersion adds our lines after OPA's, which scripts read.
func extendVersion(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		if cmd.Name() != "version" {
			continue
		}
		cmd.Long = "Show the versions of OPA, in its own format, and then of Groundwall."
		cmd.Flags().Lookup("check").Usage = "ask GitHub for the latest OPA release"
		cmd.PostRun = func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(cmd.OutOrStdout(), "Groundwall: %s\nGroundwall Engines: %s\n", version(), strings.Join(engine.Kinds(), ", "))
		}
	}
}

func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return cmp.Or(release, "unknown")
	}
	return cmp.Or(release, info.Main.Version)
}
