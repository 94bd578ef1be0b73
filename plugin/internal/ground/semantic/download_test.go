package semantic

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
)

// hub points HF_ENDPOINT at serve, and counts its requests.
func hub(t *testing.T, serve http.HandlerFunc) *atomic.Int64 {
	t.Helper()
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if !strings.HasPrefix(r.URL.Path, modelPath) {
			t.Errorf("asked for %s", r.URL.Path)
		}
		serve(w, r)
	}))
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL+"/")
	t.Setenv("HF_HUB_OFFLINE", "")
	return &requests
}

func mirror(t *testing.T) http.HandlerFunc {
	t.Helper()
	dir := harness.Model(t)
	return func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(dir, path.Base(r.URL.Path)))
	}
}

func TestFirstUseOutlivesItsCaller(t *testing.T) {
	serve, release := mirror(t), make(chan struct{})
	requests := hub(t, func(w http.ResponseWriter, r *http.Request) { <-release; serve(w, r) })
	var progress bytes.Buffer
	cache := t.TempDir()
	m := New(config.Models{}, cache, &progress)

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := m.Embed(ctx, "", []string{"hello"})
	wantError(t, err, "waiting for model")
	close(release)
	must(m.Embed(t.Context(), "", []string{"hello"}))
	must(New(config.Models{}, cache, nil).Pull(t.Context()))

	if n := requests.Load(); n != 2 {
		t.Errorf("%d requests for two files", n)
	}
	if !strings.Contains(progress.String(), "model.safetensors (90.9 MB)") {
		t.Errorf("progress: %q", &progress)
	}
}

func TestRacingDownloadsRepairOneFile(t *testing.T) {
	hub(t, mirror(t))
	dir := t.TempDir()
	abandoned, past := filepath.Join(dir, partPrefix+"1"), time.Now().Add(-time.Hour)
	for _, file := range []string{filepath.Join(dir, vocabFile.name), abandoned} {
		if err := os.WriteFile(file, []byte("half"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Chtimes(abandoned, past, past); err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if f, err := vocabFile.obtain(t.Context(), dir, receipts{}, nil); err != nil {
				t.Error(err)
			} else {
				f.Close()
			}
		})
	}
	group.Wait()
	if files := filesIn(t, dir); len(files) != 1 {
		t.Errorf("left %v", files)
	}
}

func TestBadDownloadLeavesNothing(t *testing.T) {
	zeros := func(n int64) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, n)) }
	}
	for want, serve := range map[string]http.HandlerFunc{
		"answered 404":   http.NotFound,
		"has 10 bytes":   zeros(10),
		"has SHA-256":    zeros(vocabFile.size),
		"is longer than": zeros(2 * vocabFile.size),
	} {
		t.Run(want, func(t *testing.T) {
			requests, cache := hub(t, serve), t.TempDir()
			m := New(config.Models{}, cache, nil)
			for range 3 {
				_, err := m.Embed(t.Context(), "", []string{"hello"})
				wantError(t, err, want)
			}
			if files := filesIn(t, cache); len(files) > 0 || requests.Load() != 1 {
				t.Errorf("left %v after %d requests", files, requests.Load())
			}
			m.local.latest.ended = time.Now().Add(-2 * retryAfter)
			if wantError(t, m.Prepare(t.Context(), ""), want); requests.Load() != 2 {
				t.Error("the failure stands for ever")
			}
		})
	}
}

func TestNoDownloadWhenTold(t *testing.T) {
	requests := hub(t, http.NotFound)
	wantError(t, New(config.Models{Offline: true}, t.TempDir(), nil).Prepare(t.Context(), ""), "groundwall model pull")
	wantError(t, New(config.Models{}, "", nil).Prepare(t.Context(), ""), "set models.dir")

	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, vocabFile.name), make([]byte, vocabFile.size), 0o600); err != nil {
		t.Fatal(err)
	}
	wantError(t, New(config.Models{Dir: dir}, t.TempDir(), nil).Prepare(t.Context(), ""), "not the pinned")

	t.Setenv("HF_HUB_OFFLINE", "1")
	wantError(t, New(config.Models{}, t.TempDir(), nil).Prepare(t.Context(), ""), "vocab.txt")
	if requests.Load() != 0 {
		t.Errorf("made %d requests", requests.Load())
	}
}
