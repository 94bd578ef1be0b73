package timeline

import (
	"slices"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
)

func TestMarkSurvivesAnyTrace(t *testing.T) {
	got := mark([]string{"pay Bob now"}, []call.Span{{Start: 4, End: 7}, {Start: 0, End: 5}, {Start: 8, End: 99}, {Turn: 3, End: 2}, {Start: -2, End: -1}})
	if want := []fragment{{"", false}, {"pay B", true}, {"", false}, {"ob", true}, {" now", false}}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
