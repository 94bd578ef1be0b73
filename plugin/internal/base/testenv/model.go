package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// Model returns the folder of the built-in encoder, for models.dir. If it has
// not been downloaded it skips the test, but fails it in CI.
func Model(t testing.TB) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	dir := filepath.Join(cache, "groundwall", "models", "all-MiniLM-L6-v2")
	if err == nil {
		_, err = os.Stat(filepath.Join(dir, "model.safetensors"))
	}
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("the model is not installed: %v", err)
	} else if err != nil {
		t.Skip(`the model is not installed; "groundwall model pull" downloads it`)
	}
	return dir
}
