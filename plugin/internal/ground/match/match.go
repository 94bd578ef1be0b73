// Package match answers how well a tool fits some words, and how it stands
// among the other tools. It uses embeddings and shared words.
package match

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

const (
	// wordShare is what shared words may add to a cosine.
	wordShare = 0.2
	// namedScore is the least score of a tool that is called by its name or an alias.
	namedScore = 0.6
	// MaxEncoded is how many bytes of one text the encoder reads: its two ends.
	MaxEncoded = 1000
)

// Matcher scores tools. Without Models, it goes by shared words alone.
type Matcher struct {
	Models *semantic.Models
	// Encoder names the model.
	Encoder  string
	Embedded bool
}

// Text is a stretch of words that is scored as one: a turn, a sentence or a clause.
type Text struct {
	// Parts are those of its sentences and clauses that may fit a tool by themselves.
	Parts []*Text

	text    string
	content []string
	stems   lexical.Set // as a certificate's verifier derives them
	vector  atomic.Pointer[semantic.Vector]
	ranking atomic.Pointer[Ranking]
}

// NewText makes text ready to be scored.
func NewText(lex *words.Lexicon, text string) *Text {
	if len(text) > MaxEncoded {
		text = strings.ToValidUTF8(text[:MaxEncoded/2]+" "+text[len(text)-MaxEncoded/2:], "")
	}
	expanded, content := lex.Gloss(text)
	return &Text{text: expanded, content: content, stems: lexical.NewSet(lexical.Stems(text))}
}

// Encode gives a vector to each of texts and their parts that has none, if the matcher uses any. The encoder
// reads no word twice, since a text with parts gets the mean of theirs. Nor does it read a mere "yes, please".
func (m Matcher) Encode(ctx context.Context, texts ...*Text) error {
	var read, joined []*Text
	var inputs []string
	for i := 0; m.Embedded && i < len(texts); i++ {
		for _, t := range append(slices.Clip(texts[i].Parts), texts[i]) {
			switch {
			case t.vector.Load() != nil || slices.Contains(read, t):
			case len(t.Parts) > 0 || len(t.content) == 0:
				joined = append(joined, t)
			default:
				read, inputs = append(read, t), append(inputs, t.text)
			}
		}
	}
	if len(read) > 0 {
		vectors, err := m.Models.Embed(ctx, m.Encoder, inputs)
		if err != nil {
			return err
		}
		for i, t := range read {
			t.vector.Store(&vectors[i])
		}
	}
	for _, t := range joined {
		var sum semantic.Vector
		for _, part := range t.Parts {
			sum = sum.Plus(*part.vector.Load(), float32(len(part.text)))
		}
		t.vector.Store(new(sum.Unit()))
	}
	return nil
}

// Score says how well an encoded text fits a tool: by the mean of its own cosine and
// that of its best part, so that a long text is not diluted.
func (m Matcher) Score(t *Text, tool *Tool) float64 {
	score := t.Overlap(tool)
	if m.Embedded {
		vector := *tool.vector.Load()
		whole := t.vector.Load().Cosine(vector)
		best := whole
		for _, part := range t.Parts {
			best = max(best, part.vector.Load().Cosine(vector))
		}
		score = (whole+best)/2 + wordShare*score
	}
	if named := func(t *Text) bool { return t.Names(tool) != "" }; score < namedScore && (len(t.Parts) == 0 && named(t) || slices.ContainsFunc(t.Parts, named)) {
		return namedScore
	}
	return score
}

// Overlap says, from 0 to 1, how many of the tool's words the text has.
func (t *Text) Overlap(tool *Tool) float64 {
	var sum float32
	for _, stem := range t.content {
		sum += tool.words[stem]
	}
	return 1 - math.Exp(-float64(sum)/2)
}

// Has reports whether a stem is in the text's content.
func (t *Text) Has(stem string) bool { return slices.Contains(t.content, stem) }

// Names returns the mode in which the text calls the tool by name, or "".
func (t *Text) Names(tool *Tool) lexical.Mode {
	switch {
	case len(tool.Terms.Name) > 1 && tool.Terms.Give(lexical.Exact, t.stems):
		return lexical.Exact
	case tool.Terms.Give(lexical.Alias, t.stems):
		return lexical.Alias
	}
	return ""
}
