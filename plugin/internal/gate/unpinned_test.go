package gate

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
)

func TestAResultIsWithheldOnceItsToolIsUnpinned(t *testing.T) {
	f := newFixture(t, interpreted)
	f.edit("groundwall/pins/other/data.json", "", `{"version":1,"tools":{"read":{"definition":{"name":"read"}}}}`).activate()
	action := f.want(f.admit(Opened{}, `{"tool":"other/read"}`), call.Allow).Action
	f.must(os.RemoveAll(filepath.Join(f.config.Bundle, "groundwall/pins/other")))
	f.activate()
	f.want(f.Result(t.Context(), Result{Action: action, Value: "text"}), call.Deny, call.UnknownTool)
}
