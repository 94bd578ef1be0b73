// Package semantic gives the gate its two kinds of model: an encoder that
// turns texts into vectors, and the chat model that serves as the judge.
//
// Start at [New]. A bundle's settings name the models, since they can change
// a verdict; the process's configuration says where they are. A model that is
// missing, slow or incoherent is an error. Nothing here falls back to a weaker
// answer.
package semantic

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
)

// DefaultEncoder is the model that runs in-process. Any other name is asked of
// the embeddings endpoint.
const DefaultEncoder = "all-MiniLM-L6-v2"

// Names are the models that a bundle asks for.
type Names struct{ Embeddings, Judge string }

// NamesIn reads the models section of a bundle's settings.
func NamesIn(settings map[string]any) Names {
	section, _ := settings["models"].(map[string]any)
	embeddings, _ := section["embeddings"].(string)
	judge, _ := section["judge"].(string)
	return Names{Embeddings: cmp.Or(embeddings, DefaultEncoder), Judge: judge}
}

// Models holds a process's models. It is safe for concurrent use. The methods
// of a nil *Models that need a model return an error.
type Models struct {
	local      *local
	embeddings *embeddings
	chat       *chat
	tools      *store
	private    atomic.Pointer[store] // set only by KeepAll
	encoded    atomic.Int64
}

var errNoModels = errors.New("no models are available here")

// New loads nothing until a model is asked for. The built-in model and the
// vectors of tools are kept under cacheDir. A download reports to progress,
// which may be nil.
func New(cfg config.Models, cacheDir string, progress io.Writer) *Models {
	return &Models{
		local:      newLocal(cfg, cacheDir, progress),
		embeddings: &embeddings{endpoint: newEndpoint("embeddings", cfg.Embeddings)},
		chat: &chat{
			endpoint: newEndpoint("judge", cfg.Judge), anthropic: cfg.Judge.API == config.Anthropic,
			meter: meter{perHour: cfg.Judge.TokensPerHour},
		},
		tools: newStore(cacheDir),
	}
}

// Embed returns a vector for each text. It is for what users and tools wrote,
// and keeps nothing. Many texts in one call are much faster than one by one.
func (m *Models) Embed(ctx context.Context, model string, texts []string) ([]Vector, error) {
	if m == nil {
		return nil, errNoModels
	}
	return m.embed(ctx, model, texts, m.private.Load())
}

// EmbedTools is Embed for pinned text, whose vectors are kept in memory and on
// disk. If all are there, no model is loaded.
func (m *Models) EmbedTools(ctx context.Context, model string, texts []string) ([]Vector, error) {
	if m == nil {
		return nil, errNoModels
	}
	return m.embed(ctx, model, texts, m.tools)
}

// KeepAll makes Embed keep its vectors too, under dir. A vector gives away
// much of its text, so this is for evaluation data only.
func (m *Models) KeepAll(dir string) { m.private.Store(newStore(dir)) }

// Prepare downloads and loads the built-in model, if that is the one named, so
// that no call has to wait for it.
func (m *Models) Prepare(ctx context.Context, model string) error {
	if m == nil {
		return errNoModels
	}
	return m.encoder(model).prepare(ctx)
}

// Encoded is the number of texts that have been run through a model.
func (m *Models) Encoded() int64 {
	if m == nil {
		return 0
	}
	return m.encoded.Load()
}

// An encoder is one model, in-process or remote.
type encoder interface {
	// identity differs between encoders whose vectors may differ.
	identity() string
	// prepare does what would delay or fail the first encode.
	prepare(ctx context.Context) error
	// encode returns a unit vector for each text.
	encode(ctx context.Context, texts []string) ([][]float32, error)
	// check refuses a vector that cannot be compared with the model's others.
	check(v Vector) error
}

func (m *Models) encoder(model string) encoder {
	if model == "" || model == DefaultEncoder {
		return m.local
	}
	return remote{m.embeddings, model}
}

// embed encodes each text that kept lacks, once. kept may be nil.
func (m *Models) embed(ctx context.Context, model string, texts []string, kept *store) ([]Vector, error) {
	enc := m.encoder(model)
	id := enc.identity()
	known := make(map[string]Vector, len(texts))
	var missing []string
	for _, text := range texts {
		if _, seen := known[text]; seen {
			continue
		}
		if known[text] = kept.get(id, text); known[text] == nil {
			missing = append(missing, text)
		}
	}
	if len(missing) > 0 {
		fresh, err := enc.encode(ctx, missing)
		if err != nil {
			return nil, err
		}
		m.encoded.Add(int64(len(missing)))
		for i, text := range missing {
			known[text] = fresh[i]
			kept.put(id, text, fresh[i])
		}
	}
	vectors := make([]Vector, len(texts))
	for i, text := range texts {
		vectors[i] = known[text]
		if err := enc.check(vectors[i]); err != nil {
			return nil, err
		}
	}
	return vectors, nil
}
