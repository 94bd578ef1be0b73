package score

import (
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

func TestALineMayHave64MiB(t *testing.T) {
	harness.Limits(t, []harness.Limit{{What: "a line", Most: 64 << 20, Past: "limit of 64 MiB", Try: func(n int) error {
		const written = `{"task":"a","call":{"tool":"a"}}`
		_, err := readAll(written + strings.Repeat(" ", n-len(written)) + "\n")
		return err
	}}})
}
