package semantic

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/groundwall/groundwall/plugin/internal/ground/semantic/minilm"
)

// textsPerRequest is the most that common servers take by default.
const textsPerRequest = 32

// embeddings is an OpenAI-compatible embeddings endpoint.
type embeddings struct {
	*endpoint
	widths sync.Map // model name to the length of its vectors
}

// remote is one model of the endpoint.
type remote struct {
	*embeddings
	model string
}

func (r remote) identity() string { return r.url + "\x00" + r.model }

func (r remote) prepare(context.Context) error { return r.failed(r.configured()) }

func (r remote) failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("embeddings model %s: %w", r.model, err)
}

func (r remote) check(v Vector) error {
	if width, _ := r.widths.LoadOrStore(r.model, len(v)); width != len(v) {
		return r.failed(fmt.Errorf("its vectors have both %d and %d dimensions; if the model behind the name has changed, delete the cache's vectors folder", width, len(v)))
	}
	return nil
}

func (r remote) encode(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cap(r.slots))
	for first := 0; first < len(texts); first += textsPerRequest {
		end := min(first+textsPerRequest, len(texts))
		group.Go(func() error { return r.request(ctx, texts[first:end], vectors[first:end]) })
	}
	if err := group.Wait(); err != nil {
		return nil, r.failed(err)
	}
	for _, v := range vectors {
		if err := r.check(v); err != nil {
			return nil, err
		}
	}
	return vectors, nil
}

// request fills in the vectors of texts.
func (r remote) request(ctx context.Context, texts []string, vectors [][]float32) error {
	input := make([]string, len(texts))
	for i, text := range texts {
		if input[i] = text; strings.TrimSpace(text) == "" {
			input[i] = "." // Servers refuse an empty input.
		}
	}
	var reply struct {
		Data []struct {
			Index     *int
			Embedding []float32
		}
	}
	if err := r.post(ctx, "embeddings", map[string]any{"model": r.model, "input": input, "encoding_format": "float"}, &reply); err != nil {
		return err
	}
	if len(reply.Data) != len(texts) {
		return fmt.Errorf("got %d vectors for %d texts", len(reply.Data), len(texts))
	}
	for i, item := range reply.Data {
		if item.Index != nil {
			i = *item.Index
		}
		if i < 0 || i >= len(vectors) || vectors[i] != nil {
			return fmt.Errorf("the answer has a stray or repeated index %d", i)
		}
		if !minilm.Normalize(item.Embedding) {
			return errors.New("the answer has an empty or zero vector")
		}
		vectors[i] = item.Embedding
	}
	return nil
}
