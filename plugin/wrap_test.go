package plugin_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/groundwall/groundwall/plugin"
)

const gaugePins = `{"version": 1, "tools": {"read": {"definition": {
	"name": "read",
	"outputSchema": {"type": "object", "properties": {"level": {"maximum": 10}}, "required": ["level"]}
}}}}`

func TestAWrappedFunctionReturnsOnlyWhatWasChecked(t *testing.T) {
	bundle := t.TempDir()
	pins := filepath.Join(bundle, "groundwall", "pins", "gauge")
	if err := errors.Join(os.MkdirAll(pins, 0o700), os.WriteFile(filepath.Join(pins, "data.json"), []byte(gaugePins), 0o600)); err != nil {
		t.Fatal(err)
	}
	gate, err := plugin.Open(t.Context(), plugin.Options{
		Bundle: bundle, State: t.TempDir(), Settings: map[string]any{"grounding": "off", "engine": "interpreter"},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer gate.Close()

	type reading struct {
		Level int `json:"level"`
	}
	read := func(level int, failure error) (reading, error) {
		call := []byte(`{"tool": "gauge/read"}`)
		wrapped := plugin.Wrap(gate, "gauge/read", func(context.Context, struct{}) (reading, error) { return reading{level}, failure })
		return wrapped(t.Context(), "", call, gate.Verify(t.Context(), "", call).Certificate)
	}
	if got, err := read(7, nil); got.Level != 7 || err != nil {
		t.Errorf("a struct that fits the output schema: %v, %v", got, err)
	}
	if got, err := read(11, nil); got.Level != 0 || !errors.As(err, new(*plugin.RefusedError)) {
		t.Errorf("a struct that does not: %v, %v", got, err)
	}
	if got, err := read(11, os.ErrClosed); got.Level != 0 || !errors.Is(err, os.ErrClosed) {
		t.Errorf("a result beside an error: %v, %v", got, err)
	}
}
