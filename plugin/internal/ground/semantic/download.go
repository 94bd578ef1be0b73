package semantic

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
)

// DefaultRevision is the commit of [DefaultEncoder] whose files are pinned.
const DefaultRevision = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"

// Where the built-in model is published.
const (
	defaultHub = "https://huggingface.co"
	modelPath  = "/sentence-transformers/" + DefaultEncoder + "/resolve/" + DefaultRevision + "/"
)

// stallLimit ends a download that has received nothing for so long.
const stallLimit = 2 * time.Minute

// A pinnedFile is a file of the built-in model. No other content is ever used,
// whether it is downloaded or found in a folder.
type pinnedFile struct {
	name   string
	size   int64
	sha256 string
}

var (
	weightsFile = pinnedFile{"model.safetensors", 90_868_376, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"}
	vocabFile   = pinnedFile{"vocab.txt", 231_508, "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3"}
)

// hubOffline reads HF_HUB_OFFLINE as Hugging Face's own clients do.
func hubOffline() bool {
	return slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(os.Getenv("HF_HUB_OFFLINE")))
}

// open returns the file in dir, at its start, if it has the pinned content.
func (p pinnedFile) open(dir string, seen receipts) (*os.File, error) {
	f, err := os.Open(filepath.Join(dir, p.name))
	if err != nil {
		return nil, err
	}
	if err := seen.verify(f, p); err != nil {
		_ = f.Close()
		return nil, fmt.Errorf("%s: %w", f.Name(), err)
	}
	return f, nil
}

func (p pinnedFile) verify(f *os.File) error {
	return p.copy(io.Discard, io.NewSectionReader(f, 0, p.size+1))
}

// copy fails unless src has the pinned content.
func (p pinnedFile) copy(dst io.Writer, src io.Reader) error {
	hash := sha256.New()
	n, err := io.CopyBuffer(io.MultiWriter(hash, dst), io.LimitReader(src, p.size+1), make([]byte, 256<<10))
	switch sum := hex.EncodeToString(hash.Sum(nil)); {
	case err != nil:
		return err
	case n > p.size:
		return fmt.Errorf("is longer than the pinned %d bytes", p.size)
	case n < p.size:
		return fmt.Errorf("has %d bytes, not the pinned %d", n, p.size)
	case sum != p.sha256:
		return fmt.Errorf("has SHA-256 %s, not the pinned %s", sum, p.sha256)
	}
	return nil
}

// obtain is open, after a download if the file is missing or damaged.
func (p pinnedFile) obtain(ctx context.Context, dir string, seen receipts, progress io.Writer) (*os.File, error) {
	if f, err := p.open(dir, seen); err == nil {
		return f, nil
	}
	if err := p.install(ctx, dir, progress); err != nil {
		return nil, fmt.Errorf("download %s: %w", p.name, err)
	}
	return p.open(dir, seen)
}

// install downloads beside the file and renames. Processes that race each
// install the same bytes, and none sees a part of them.
func (p pinnedFile) install(ctx context.Context, dir string, progress io.Writer) error {
	if err := os.MkdirAll(dir, 0o755); err != nil { //nolint:gosec // The model is public, and often pulled by another user than the gate's.
		return err
	}
	removeAbandoned(dir)
	part, err := os.CreateTemp(dir, partPrefix+"*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(part.Name()) }()
	if err := p.fetch(ctx, part, progress); err != nil {
		_ = part.Close()
		return err
	}
	if err := errors.Join(part.Chmod(0o644), part.Sync(), part.Close()); err != nil {
		return err
	}
	return os.Rename(part.Name(), filepath.Join(dir, p.name))
}

const partPrefix = ".download-"

// removeAbandoned clears away the downloads of processes that were killed.
func removeAbandoned(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && strings.HasPrefix(entry.Name(), partPrefix) && time.Since(info.ModTime()) > 2*stallLimit {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func (p pinnedFile) fetch(ctx context.Context, dst, progress io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallLimit, func() { cancel(fmt.Errorf("nothing arrived for %s", stallLimit)) })
	defer stall.Stop()

	hub := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), defaultHub), "/")
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, hub+modelPath+p.name, nil)
	if err != nil {
		return fmt.Errorf("HF_ENDPOINT: %w", withoutURL(err))
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return withoutURL(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", req.URL.Host, resp.Status)
	}
	meter, finish := p.meter(progress)
	defer finish()
	return p.copy(io.MultiWriter(dst, watcher(func(n int) {
		stall.Reset(stallLimit)
		meter(n)
	})), resp.Body)
}

// meter draws a bar on a terminal, and writes one line anywhere else.
func (p pinnedFile) meter(w io.Writer) (add func(n int), finish func()) {
	title := "downloading " + DefaultEncoder + "/" + p.name
	if !isTerminal(w) {
		if w != nil {
			_, _ = fmt.Fprintf(w, "%s (%.1f MB)\n", title, float64(p.size)/1e6)
		}
		return func(int) {}, func() {}
	}
	bar := progressbar.NewOptions64(p.size,
		progressbar.OptionSetWriter(w),
		progressbar.OptionSetDescription(title),
		progressbar.OptionShowBytes(true),
		progressbar.OptionSetWidth(20),
		progressbar.OptionThrottle(100*time.Millisecond))
	return func(n int) { _ = bar.Add(n) }, func() { _, _ = fmt.Fprintln(w) }
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// A watcher is told the size of each write.
type watcher func(n int)

func (w watcher) Write(b []byte) (int, error) {
	w(len(b))
	return len(b), nil
}
