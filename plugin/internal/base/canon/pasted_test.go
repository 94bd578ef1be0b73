package canon

import (
	"strings"
	"testing"
)

func TestPastedYAMLNamesItsFault(t *testing.T) {
	for text, want := range map[string]string{
		"```yaml\na: 1\n```\n": "Markdown fence",
		"a:\u00a01\nb: 2\n":    "line 1: a no-break space",
	} {
		if _, err := ParseYAML([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
