package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/durable"
)

// formatFlag gives cmd the flag --format, which [report] obeys, and returns its value.
func formatFlag(cmd *cobra.Command, others ...string) *string {
	format := choice{new("text"), append([]string{"text", "json"}, others...)}
	cmd.Flags().Var(format, "format", "print the result for people or for programs")
	return format.value
}

// report prints a command's result: v under --format json, and otherwise what text writes.
func report(cmd *cobra.Command, v any, text func(w io.Writer)) error {
	if f := cmd.Flags().Lookup("format"); f != nil && f.Value.String() == "json" {
		return printJSON(cmd.OutOrStdout(), v)
	}
	var out strings.Builder
	text(&out)
	_, err := io.WriteString(cmd.OutOrStdout(), out.String())
	return err
}

func printJSON(w io.Writer, v any) error {
	enc := canon.InertEncoder(w)
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}

// printable is for any text that is not ours.
func printable(text string) string { return canon.Printable(text) }

// readInput returns the bytes of the file at path, or of standard input for "-".
func readInput(cmd *cobra.Command, path string) ([]byte, error) {
	r := cmd.InOrStdin()
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		r = f
	}
	b, err := canon.ReadAll(r, canon.MaxDocumentBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return b, nil
}

// writeOutput has write fill the file at path, or standard output for "" or
// "-". The file is for its owner alone, and appears whole or not at all.
func writeOutput(cmd *cobra.Command, path string, write func(io.Writer) error) error {
	if path == "" || path == "-" {
		out := bufio.NewWriter(cmd.OutOrStdout())
		return errors.Join(write(out), out.Flush())
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file; leave out -o to write to standard output", path)
	}
	return durable.Write(path, 0o600, write)
}
