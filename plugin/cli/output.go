package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/canon"
)

// format is the value of --format.
type format string

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "text|json" }

func (f *format) Set(value string) error {
	if value != "text" && value != "json" {
		return errors.New("the formats are text and json")
	}
	*f = format(value)
	return nil
}

// formatFlag gives cmd the flag --format, which [report] obeys.
func formatFlag(cmd *cobra.Command) {
	cmd.Flags().Var(new(format("text")), "format", "print the result for people or for programs")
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
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(v)
}

// printable escapes what in someone else's text could move a terminal's
// cursor, start a line, or hide from the reader.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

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
