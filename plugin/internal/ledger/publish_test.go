package ledger

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
)

func TestPublishesToAFolder(t *testing.T) {
	o := onSQLite(t)
	o.Checkpoints = filepath.Join(t.TempDir(), "published")
	for range 2 {
		l := open(t, o)
		add(t, l, note("t", "one"))
		add(t, l, note("t", "two"))
		ok(t, l.Close())
	}
	var kept []evidence.Checkpoint
	for _, file := range must(filepath.Glob(filepath.Join(o.Checkpoints, "*.checkpoint")))(t) {
		kept = append(kept, must(evidence.ParseCheckpoint(must(os.ReadFile(file))(t)))(t))
	}
	summary, latest := sound(t, o, kept...), must(os.ReadFile(filepath.Join(o.Checkpoints, "checkpoint")))(t)
	if len(kept) < 2 || summary.Witnessed != 7 || string(latest) != string(summary.Checkpoint.Note) {
		t.Errorf("%d files, up to size %d; the latest is %s", len(kept), summary.Witnessed, latest)
	}
}

func TestPublishesToAURLAndTriesAgain(t *testing.T) {
	received, warnings := make(chan string, 9), make(chan error, 9)
	keeper := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if _, password, _ := r.BasicAuth(); len(received) == 0 || password != "hunter2" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		received <- string(body)
	}))
	defer keeper.Close()
	o := onSQLite(t)
	o.Checkpoints, o.Warn = strings.Replace(keeper.URL, "//", "//gate:hunter2@", 1), func(err error) { warnings <- err }
	l := open(t, o)
	if warning := (<-warnings).Error(); !strings.Contains(warning, "503") || strings.Contains(warning, "hunter2") {
		t.Errorf("the warning is %q", warning)
	}
	ok(t, l.Close())
	if want := string(sound(t, o).Checkpoint.Note); len(warnings) > 0 || len(received) != 2 || <-received != want || <-received != want {
		t.Error("the keeper did not get the checkpoint at the second try")
	}

	o.Checkpoints = "s3://bucket"
	_, err := Open(t.Context(), o)
	wantText(t, err, "must be a folder, or")
}
