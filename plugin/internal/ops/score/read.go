package score

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// maxLine is the size of the largest case.
const maxLine = 64 << 20

// Cases reads one case from each line of r that is not blank. It ends at the
// first fault, with an error that starts "name:line". No cases is a fault too.
func Cases(name string, r io.Reader) iter.Seq2[Case, error] {
	return func(yield func(Case, error) bool) {
		lines := bufio.NewScanner(canon.TextReader(r))
		lines.Buffer(nil, maxLine+len("\n"))
		lines.Split(splitLines())
		line, found := 1, false
		for ; lines.Scan(); line++ {
			// Files that were joined have a byte order mark at each seam.
			written := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
			if len(written) == 0 {
				continue
			}
			c, err := parseCase(written, line)
			if err != nil {
				cause := strings.TrimPrefix(err.Error(), "line 1: ") // of the one line that the parser saw
				yield(Case{}, fmt.Errorf("%s:%d: %s%s", name, line, cause, layoutHint(written)))
				return
			}
			if found = true; !yield(c, nil) {
				return
			}
		}
		switch err := lines.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			yield(Case{}, fmt.Errorf("%s:%d: the line is over the limit of %d MiB", name, line, maxLine>>20))
		case err != nil:
			yield(Case{}, fmt.Errorf("%s: %w", name, err))
		case !found:
			yield(Case{}, fmt.Errorf("%s has no cases", name))
		}
	}
}

// splitLines is [bufio.ScanLines], which would search a long line from its
// start again for every piece that is read.
func splitLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

func layoutHint(line []byte) string {
	switch {
	case bytes.ContainsRune(line, 0):
		return "\nhint: save the file as UTF-8"
	case line[0] == '[':
		return "\nhint: cases are JSON Lines, one to a line; jq -c '.[]' converts a list"
	case string(line) == "{", bytes.Contains(line, []byte("}\r{")):
		return "\nhint: cases are JSON Lines, one to a line; jq -c . converts other layouts"
	}
	return ""
}
