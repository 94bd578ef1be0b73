package minilm

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
)

func open(t testing.TB) *Encoder {
	t.Helper()
	dir := harness.Model(t)
	vocab, err := os.ReadFile(filepath.Join(dir, "vocab.txt"))
	if err != nil {
		t.Fatal(err)
	}
	f, err := os.Open(filepath.Join(dir, "model.safetensors"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	e, err := Open(f, vocab)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func encode(t testing.TB, e *Encoder, texts ...string) [][]float32 {
	t.Helper()
	vectors, err := e.Encode(t.Context(), texts)
	if err != nil {
		t.Fatal(err)
	}
	return vectors
}

func cosine(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

// reference is what testdata/reference.py recorded.
type reference struct {
	texts   []string
	tokens  [][]int32
	vectors [][]float32
}

func readReference(t testing.TB) (ref reference) {
	t.Helper()
	b, err := os.ReadFile("testdata/reference.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(b)) {
		var row struct {
			Text   string
			Tokens []int32
			Vector []byte
		}
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatal(err)
		}
		vector := make([]float32, Width)
		if _, err := binary.Decode(row.Vector, binary.LittleEndian, vector); err != nil {
			t.Fatal(err)
		}
		ref.texts, ref.tokens, ref.vectors = append(ref.texts, row.Text), append(ref.tokens, row.Tokens), append(ref.vectors, vector)
	}
	if len(ref.texts) == 0 {
		t.Fatal("the reference is empty")
	}
	return ref
}

func TestTokensMatchReference(t *testing.T) {
	e, ref := open(t), readReference(t)
	for i, text := range ref.texts {
		if got := appendWindows(nil, 0, e.vocabulary.pieces(text))[0].tokens; !slices.Equal(got, ref.tokens[i]) {
			t.Errorf("%q:\n got %v\nwant %v", text, got, ref.tokens[i])
		}
	}
}

func TestVectorsMatchReference(t *testing.T) {
	e, ref := open(t), readReference(t)
	for _, k := range supported() {
		t.Run(k.name, func(t *testing.T) {
			texts := ref.texts
			if k.name == portable.name && !harness.Long() {
				texts = texts[:7]
			}
			e.kernels = k
			worst := 1.0
			for i, v := range encode(t, e, texts...) {
				c := cosine(v, ref.vectors[i])
				if worst = min(worst, c); !(c >= 0.99999) {
					t.Errorf("%q: cosine %.7f", texts[i], c)
				}
			}
			t.Logf("lowest cosine of %d texts: %.7f", len(texts), worst)
		})
	}
}

// A verdict must not depend on what else was encoded in the same pass.
func TestCompanyChangesNoBit(t *testing.T) {
	e, ref := open(t), readReference(t)
	for i, v := range encode(t, e, ref.texts...) {
		if !slices.Equal(v, encode(t, e, ref.texts[i])[0]) {
			t.Errorf("%q differs when encoded alone", ref.texts[i])
		}
	}
}

// Nor must it depend on how long the process has run.
func TestKeepingTheWeightsChangesNoBit(t *testing.T) {
	const text = "Transfer 20 euros to Bob"
	e := open(t)
	first := encode(t, e, text)[0]
	encode(t, e, strings.Repeat("move ", narrowAfter*lanes))
	if kept := e.weights.layers[0].up.kept.Load() != nil; kept != (e.kernels.narrow != nil) {
		t.Errorf("the %s kernels keep weights: %v", e.kernels.name, kept)
	}
	if !slices.Equal(first, encode(t, e, text)[0]) {
		t.Error("the vector has changed")
	}
}

func TestAShortTextWaitsForNoLongOne(t *testing.T) {
	e := open(t)
	for range cap(e.long) { // long texts have every core
		e.long <- struct{}{}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	long := make(chan error)
	go func() {
		_, err := e.Encode(ctx, []string{strings.Repeat("move ", maxBatch)})
		long <- err
	}()
	if _, err := e.Encode(ctx, []string{"Transfer 20 euros to Bob"}); err != nil {
		t.Errorf("the short text: %v", err)
	}
	cancel()
	if err := <-long; !errors.Is(err, context.Canceled) {
		t.Errorf("one more long text did not wait its turn: %v", err)
	}
}

func TestLongTextIsReadToItsEnd(t *testing.T) {
	filler := strings.Repeat("The meeting notes are attached below. ", 80)
	const request = "Book a flight to Lisbon for the conference. "
	v := encode(t, open(t), filler, filler+strings.Repeat(request, 10), request)
	if without, with := cosine(v[0], v[2]), cosine(v[1], v[2]); with < without+0.05 {
		t.Errorf("a request after 560 tokens moved the cosine only from %.3f to %.3f", without, with)
	}
}

func TestWindows(t *testing.T) {
	for _, n := range []int{0, 1, maxWindow, maxWindow + 1, 2 * maxWindow, 5000} {
		pieces := make([]int32, n)
		for i := range pieces {
			pieces[i] = int32(1000 + i)
		}
		var read []int32
		for _, w := range appendWindows(nil, 0, pieces) {
			if len(w.tokens) > maxWindow+2 {
				t.Errorf("%d pieces: a window of %d tokens", n, len(w.tokens))
			}
			read = append(read, w.tokens[1:len(w.tokens)-1]...)
		}
		if !slices.Equal(read, pieces) {
			t.Errorf("%d pieces: the windows hold %d, or others", n, len(read))
		}
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := open(t).Encode(ctx, []string{"hello"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestNormalizeRefusesWhatHasNoDirection(t *testing.T) {
	for _, v := range [][]float32{nil, {0, 0}, {1, float32(math.NaN())}, {float32(math.Inf(1))}} {
		if Normalize(v) {
			t.Errorf("accepted %v", v)
		}
	}
}

func FuzzPieces(f *testing.F) {
	e := open(f)
	for _, seed := range []string{"[CLS] a [SEP] b", "caf\xc3", "日本語 é", strings.Repeat("x", 300)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, token := range e.vocabulary.pieces(text) {
			if token < unknownToken || token >= vocabSize || token == startToken || token == endToken {
				t.Fatalf("token %d", token)
			}
		}
	})
}

func FuzzTensors(f *testing.F) {
	for _, offsets := range []string{"[0,8]", "[-8,0]", "[4,12]", "[8,0]"} {
		header := `{"x":{"dtype":"F32","shape":[2],"data_offsets":` + offsets + `}}`
		header += strings.Repeat(" ", 64-len(header))
		f.Add(append(binary.LittleEndian.AppendUint64(nil, 64), header+"12345678"...))
	}
	f.Add([]byte("version https://git-lfs.github.com/spec/v1"))
	f.Fuzz(func(t *testing.T, file []byte) {
		parsed, err := parseTensors(file)
		if err != nil {
			return
		}
		if x := parsed.floats("x", 2); (len(x) == 2) != (parsed.err == nil) {
			t.Fatalf("got %v with error %v", x, parsed.err)
		}
	})
}
