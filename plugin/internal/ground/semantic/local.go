package semantic

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic/minilm"
)

// retryAfter is how long a failure to load stands, so that a busy gate does
// not try a download for every call.
const retryAfter = 10 * time.Second

// local is the built-in encoder, loaded on first use.
type local struct {
	dir      string
	download bool // whether files that dir lacks may be fetched unasked
	receipts receipts
	progress io.Writer

	mu     sync.Mutex
	latest *loading
}

// A loading is one attempt to load the model. Its other fields are set once
// done is closed.
type loading struct {
	done    chan struct{}
	encoder *minilm.Encoder
	err     error
	ended   time.Time
}

func newLocal(cfg config.Models, cacheDir string, progress io.Writer) *local {
	l := &local{dir: cfg.Dir, progress: progress}
	if cacheDir != "" {
		l.receipts = receipts{dir: filepath.Join(cacheDir, "models", "checked"), settle: settleTime}
	}
	if l.dir == "" && cacheDir != "" {
		l.dir = filepath.Join(cacheDir, "models", DefaultEncoder)
		l.download = !cfg.Offline && !hubOffline()
	}
	return l
}

var errNoFolder = errors.New("there is no cache folder to keep it in: set models.dir")

// Pull downloads whatever the built-in model's folder lacks, even if calls may
// not, and returns the folder. It hashes every file, whatever the receipts say.
func (m *Models) Pull(ctx context.Context) (dir string, err error) {
	if m.local.dir == "" {
		return "", fmt.Errorf("model %s: %w", DefaultEncoder, errNoFolder)
	}
	for _, pin := range []pinnedFile{vocabFile, weightsFile} {
		f, err := pin.obtain(ctx, m.local.dir, receipts{}, m.local.progress)
		if err != nil {
			return "", fmt.Errorf("model %s: %w", DefaultEncoder, err)
		}
		_ = f.Close()
	}
	return m.local.dir, nil
}

func (l *local) identity() string { return weightsFile.sha256 }

func (l *local) check(v Vector) error {
	if len(v) != minilm.Width {
		return fmt.Errorf("a cached vector of %s has %d dimensions: delete the cache's vectors folder", DefaultEncoder, len(v))
	}
	return nil
}

func (l *local) prepare(ctx context.Context) error {
	_, err := l.wait(ctx)
	return err
}

func (l *local) encode(ctx context.Context, texts []string) ([][]float32, error) {
	enc, err := l.wait(ctx)
	if err != nil {
		return nil, err
	}
	return enc.Encode(ctx, texts)
}

// wait returns the loaded model. Loading outlives the caller that starts it:
// a call's deadline is far shorter than a download.
func (l *local) wait(ctx context.Context) (*minilm.Encoder, error) {
	l.mu.Lock()
	if l.latest == nil || l.latest.stale() {
		attempt := &loading{done: make(chan struct{})}
		l.latest = attempt
		go func() {
			defer close(attempt.done)
			attempt.encoder, attempt.err = l.load(context.WithoutCancel(ctx))
			attempt.ended = time.Now()
		}()
	}
	attempt := l.latest
	l.mu.Unlock()

	select {
	case <-attempt.done:
	case <-ctx.Done():
		return nil, fmt.Errorf("waiting for model %s: %w", DefaultEncoder, ctx.Err())
	}
	if attempt.err != nil {
		return nil, fmt.Errorf("model %s: %w; \"groundwall model pull\" fetches it", DefaultEncoder, attempt.err)
	}
	return attempt.encoder, nil
}

func (a *loading) stale() bool {
	select {
	case <-a.done:
		return a.err != nil && time.Since(a.ended) > retryAfter
	default:
		return false
	}
}

func (l *local) load(ctx context.Context) (*minilm.Encoder, error) {
	if l.dir == "" {
		return nil, errNoFolder
	}
	vocab, err := l.open(ctx, vocabFile)
	if err != nil {
		return nil, err
	}
	defer vocab.Close()
	words, err := io.ReadAll(vocab)
	if err != nil {
		return nil, err
	}
	weights, err := l.open(ctx, weightsFile)
	if err != nil {
		return nil, err
	}
	defer weights.Close()
	return minilm.Open(weights, words)
}

func (l *local) open(ctx context.Context, pin pinnedFile) (*os.File, error) {
	if l.download {
		return pin.obtain(ctx, l.dir, l.receipts, l.progress)
	}
	return pin.open(l.dir, l.receipts)
}
