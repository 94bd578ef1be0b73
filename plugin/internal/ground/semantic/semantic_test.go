package semantic

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func filesIn(t *testing.T, dir string) (files []string) {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// vectorsIn returns all that a cache holds but the receipts of the model's files.
func vectorsIn(t *testing.T, cache string) []string {
	t.Helper()
	return slices.DeleteFunc(filesIn(t, cache), func(path string) bool {
		return filepath.Base(path) == weightsFile.sha256 || filepath.Base(path) == vocabFile.sha256
	})
}

func TestEmbedKeepsNothing(t *testing.T) {
	cache := t.TempDir()
	m := New(config.Models{Dir: harness.Model(t)}, cache, nil)
	texts := []string{"how much money do I have", "get the account balance", "book a flight", "how much money do I have"}
	v := must(m.Embed(t.Context(), "", texts))
	if near, far := v[0].Cosine(v[1]), v[0].Cosine(v[2]); near < far+0.15 || math.Abs(v[0].Cosine(v[3])-1) > 1e-5 {
		t.Errorf("cosines: near %.2f, far %.2f, same %f", near, far, v[0].Cosine(v[3]))
	}
	must(m.Embed(t.Context(), "", texts))
	if n := m.Encoded(); n != 6 {
		t.Errorf("encoded %d texts, want the 3 distinct ones twice", n)
	}
	if files := vectorsIn(t, cache); len(files) > 0 {
		t.Errorf("the user's words left %v", files)
	}
}

func TestToolVectorsOutliveTheProcess(t *testing.T) {
	cache, texts := t.TempDir(), []string{"list issues", "merge a pull request"}
	present := config.Models{Dir: harness.Model(t)}
	want := must(New(present, cache, nil).EmbedTools(t.Context(), "", texts))

	withoutModel := New(config.Models{Dir: t.TempDir()}, cache, nil)
	if got := must(withoutModel.EmbedTools(t.Context(), DefaultEncoder, texts)); !slices.EqualFunc(got, want, slices.Equal) {
		t.Error("the cached vectors differ")
	}
	_, err := withoutModel.EmbedTools(t.Context(), "another-model", texts)
	wantError(t, err, "models.embeddings.url is not set")

	file := vectorsIn(t, cache)[0]
	torn := must(os.ReadFile(file))
	torn[10] ^= 1
	if err := os.WriteFile(file, torn, 0o600); err != nil {
		t.Fatal(err)
	}
	m := New(present, cache, nil)
	if got := must(m.EmbedTools(t.Context(), "", texts)); !slices.EqualFunc(got, want, slices.Equal) || m.Encoded() != 1 {
		t.Errorf("after damage to one file, %d texts were encoded, or the vectors differ", m.Encoded())
	}
}

func TestUnwritableCacheOnlyCostsTime(t *testing.T) {
	m := New(config.Models{Dir: harness.Model(t)}, os.DevNull, nil)
	for range 2 {
		must(m.EmbedTools(t.Context(), "", []string{"list issues"}))
	}
	if m.Encoded() != 1 {
		t.Errorf("encoded %d texts, want 1", m.Encoded())
	}
}

func TestKeepAll(t *testing.T) {
	cache, kept := t.TempDir(), t.TempDir()
	for _, want := range []int64{1, 0} {
		m := New(config.Models{Dir: harness.Model(t)}, cache, nil)
		m.KeepAll(kept)
		if must(m.Embed(t.Context(), "", []string{"a task"})); m.Encoded() != want {
			t.Errorf("encoded %d texts, want %d", m.Encoded(), want)
		}
	}
	if files := vectorsIn(t, cache); len(files) > 0 {
		t.Errorf("the cache folder got %v", files)
	}
}

func TestNilModels(t *testing.T) {
	var m *Models
	_, err := m.Embed(t.Context(), "", []string{"a"})
	wantError(t, err, "no models")
	_, err = m.Chat(t.Context(), "j", Prompt{})
	wantError(t, err, "no models")
}

func FuzzParseVector(f *testing.F) {
	f.Add(formatVector(Vector{0.6, -0.8}))
	f.Add(make([]byte, 4))
	f.Fuzz(func(t *testing.T, b []byte) {
		if v := parseVector(b); v != nil && !slices.Equal(formatVector(v), b) {
			t.Errorf("%x does not encode to the same bytes", b)
		}
	})
}
