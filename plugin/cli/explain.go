package cli

import (
	"io"

	"github.com/groundwall/groundwall/plugin/internal/call"
)

// explain prints the evidence's explanation.
func explain(w io.Writer, v call.Verdict, _ []string) { _ = printJSON(w, v.Evidence) }
