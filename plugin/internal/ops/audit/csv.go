package audit

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ledger/timeline"
)

// WriteCSV writes a row for each selected event. Without text, the last three columns stay empty.
func WriteCSV(w io.Writer, log Log, filter Filter, text bool) error {
	if _, err := io.WriteString(w, "\ufeff"); err != nil { // or Excel reads it as Latin-1
		return err
	}
	out := csv.NewWriter(w)
	_ = out.Write([]string{ // Error reports any failure
		"entry", "time", "kind", "task", "action", "tool", "decision", "codes", "shadow", "snapshot", "principal", "arguments", "text",
	})
	err := Events(log, filter, func(e *Event) error {
		row := []string{
			strconv.FormatInt(e.Entry, 10), e.Time.UTC().Format(time.RFC3339Nano), e.Kind, e.Task, e.Action, cell(e.Tool),
			string(e.Decision), strings.Trim(fmt.Sprint(e.Codes), "[]"), strconv.FormatBool(e.Shadow), e.Snapshot, "", "", "",
		}
		if text {
			copy(row[len(row)-3:], []string{cell(e.Principal), timeline.JSON(e.Arguments), cell(e.Text())})
		} else {
			row[5] = cell(e.Pinned)
		}
		for i := range row {
			row[i] = canon.Inert(row[i])
		}
		return out.Write(row)
	})
	out.Flush()
	return errors.Join(err, out.Error())
}

// cell keeps a spreadsheet from taking text for a formula, a number or a date.
func cell(text string) string {
	if first, _ := utf8.DecodeRuneInString(text); text != "" && !unicode.IsLetter(first) {
		return "'" + text
	}
	return text
}
