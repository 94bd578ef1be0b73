package ground

import (
	"context"
	"math"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
)

// weights turn scores into probabilities, by logistic regression. TestFit
// derives the defaults.
type weights struct {
	// Fit takes a tool's score alone, so it is the same in any registry.
	Fit struct{ Bias, Score float64 }
	// Choice also takes how far the tool is behind, or ahead of, the best other one.
	Choice struct{ Bias, Score, Behind, Ahead float64 }
}

const (
	// wordShare is what shared words may add to a cosine.
	wordShare = 0.2
	// namedScore is the least score of a tool that is called by its name or an alias.
	namedScore = 0.6
	// rivalFloor stands in for the best other tool where all others are poor.
	rivalFloor = 0.4
)

func (w weights) fit(score float64) float64 { return logistic(w.Fit.Bias + w.Fit.Score*score) }

func (w weights) choice(c contest) float64 {
	return logistic(w.Choice.Bias + w.Choice.Score*c.score - w.Choice.Behind*c.behind() + w.Choice.Ahead*c.ahead())
}

// logistic rounds its result, which keeps recorded answers short.
func logistic(x float64) float64 { return math.Round(1e4/(1+math.Exp(-x))) / 1e4 }

// contest is a tool's score for some words, beside that of the best other tool.
type contest struct {
	score, best float64
	rival       *profile
}

func (c contest) behind() float64 { return max(0, c.best-max(0, c.score)) }
func (c contest) ahead() float64  { return max(0, c.score-max(c.best, rivalFloor)) }

// view is a stretch of text that is scored as one: a turn, a sentence or a clause.
type view struct {
	start, end int
	text       string
	content    []string
	stems      lexical.Set // as a certificate's verifier derives them
}

func newView(lex *lexical.Lexicon, source string, start, end int) view {
	text := source[start:end]
	expanded, content := lex.Gloss(text)
	return view{start, end, expanded, content, lexical.NewSet(lexical.Stems(text))}
}

// names returns the mode in which the view calls the tool by name, or "".
func (v *view) names(p *profile) lexical.Mode {
	switch {
	case len(p.terms.Name) > 1 && p.terms.Give(lexical.Exact, v.stems):
		return lexical.Exact
	case p.terms.Give(lexical.Alias, v.stems):
		return lexical.Alias
	}
	return ""
}

// overlap says, from 0 to 1, how many of the tool's words the view has.
func (v *view) overlap(p *profile) float64 {
	var sum float32
	for _, stem := range v.content {
		sum += p.words[stem]
	}
	return 1 - math.Exp(-float64(sum)/2)
}

// reading is views with their vectors, if the matcher uses any. The first view
// holds the others.
type reading struct {
	views   []view
	vectors []semantic.Vector
}

// score says how well the whole of the reading fits a tool: by the mean of its
// own cosine and that of its best part, so that a long text is not diluted.
func (r reading) score(p *profile) float64 {
	score := r.views[0].overlap(p)
	if r.vectors != nil {
		vector := *p.vector.Load()
		whole := r.vectors[0].Cosine(vector)
		best := whole
		for _, part := range r.vectors[1:] {
			best = max(best, part.Cosine(vector))
		}
		if len(r.views[0].text) > maxWhole {
			whole = best
		}
		score = (whole+best)/2 + wordShare*score
	}
	parts := r.views[min(1, len(r.views)-1):]
	if score < namedScore && slices.ContainsFunc(parts, func(v view) bool { return v.names(p) != "" }) {
		return namedScore
	}
	return score
}

// part returns the reading of view i alone.
func (r reading) part(i int) reading {
	if r.vectors == nil {
		return reading{views: r.views[i : i+1]}
	}
	return reading{r.views[i : i+1], r.vectors[i : i+1]}
}

// embed returns the reading of views, whose vectors are kept in vectors.
func (m matcher) embed(ctx context.Context, views []view, vectors *lazy[[]semantic.Vector]) (r reading, err error) {
	if r.views = views; !m.embedded {
		return r, nil
	}
	r.vectors, err = vectors.get(ctx, func() ([]semantic.Vector, error) {
		texts := make([]string, len(views))
		for i, v := range views {
			texts[i] = v.text
		}
		if len(views) < 3 || len(texts[0]) <= maxWhole {
			return m.models.Embed(ctx, m.names.Embeddings, texts)
		}
		parts, err := m.models.Embed(ctx, m.names.Embeddings, texts[1:])
		if err != nil {
			return nil, err
		}
		return append([]semantic.Vector{mean(parts)}, parts...), nil
	})
	return r, err
}

// maxWhole is the longest text that is encoded whole as well as in parts. The
// encoder would only average the windows of a longer one.
const maxWhole = 2000

func mean(vectors []semantic.Vector) semantic.Vector {
	sum := make(semantic.Vector, len(vectors[0]))
	for _, v := range vectors {
		for i, x := range v[:min(len(v), len(sum))] {
			sum[i] += x
		}
	}
	var squares float64
	for _, x := range sum {
		squares += float64(x * x)
	}
	for i := range sum {
		sum[i] /= float32(max(math.Sqrt(squares), 1e-9))
	}
	return sum
}

// ready makes one tool ready to be scored.
func (m matcher) ready(ctx context.Context, p *profile) error {
	if !m.embedded {
		return nil
	}
	return m.embedTools(ctx, p)
}
