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
		text, err := asUTF8(r)
		if err != nil {
			yield(Case{}, fmt.Errorf("%s: %w", name, err))
			return
		}
		lines := bufio.NewScanner(text)
		lines.Buffer(nil, maxLine)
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

// asUTF8 streams UTF-8. Any other encoding is read whole, to be converted.
func asUTF8(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	if start, _ := buffered.Peek(2); len(start) < 2 || start[0] < 0xfe && start[0] != 0 && start[1] != 0 {
		return buffered, nil
	}
	b, err := canon.ReadAll(buffered, canon.MaxDocumentBytes)
	if err == nil {
		b, err = canon.Text(b)
	}
	return bytes.NewReader(b), err
}

func layoutHint(line []byte) string {
	switch {
	case line[0] == '[':
		return "\nhint: cases are JSON Lines, one to a line; jq -c '.[]' converts a list"
	case string(line) == "{", bytes.Contains(line, []byte("}\r{")):
		return "\nhint: cases are JSON Lines, one to a line; jq -c . converts other layouts"
	}
	return ""
}
