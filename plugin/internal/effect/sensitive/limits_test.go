package sensitive

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

func TestLimits(t *testing.T) {
	const address = " bob@example.com"
	finding := func(value any) error {
		if kinds := Kinds(value); !slices.Equal(kinds, []string{"email"}) {
			return fmt.Errorf("found %v", kinds)
		}
		return nil
	}
	harness.Limits(t, []harness.Limit{
		// Each value counts as one byte more than its text.
		{What: "bytes", Most: 1<<20 - 1, Past: "[oversize]", Try: func(n int) error { return finding(strings.Repeat(" ", n-len(address)) + address) }},
		{What: "layers", Most: 3, Past: "[]", Try: func(n int) error {
			text := address
			for range n {
				text = base64.StdEncoding.EncodeToString([]byte(text))
			}
			return finding(text)
		}},
	})
}
