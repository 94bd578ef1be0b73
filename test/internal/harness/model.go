package harness

import (
	"os"
	"path/filepath"
	"testing"
)

// NeedModel skips the test unless the built-in encoder has been downloaded, so
// that no test fetches it. In CI it fails the test instead.
func NeedModel(t testing.TB) {
	t.Helper()
	cache, _ := os.UserCacheDir()
	_, err := os.Stat(filepath.Join(cache, "groundwall", "models", "all-MiniLM-L6-v2", "model.safetensors"))
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("the model is not installed: %v", err)
	} else if err != nil {
		t.Skip(`the model is not installed; "groundwall model pull" downloads it`)
	}
}
