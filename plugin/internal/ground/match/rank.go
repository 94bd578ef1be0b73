package match

import (
	"cmp"
	"slices"
)

// Ranked is a tool with its score for some text.
type Ranked struct {
	*Tool
	Score float64
}

// maxRanked is how many tools a ranking keeps.
const maxRanked = 12

// Ranking is how the tools of a catalogue fit one text.
type Ranking struct {
	// Best holds the tools that fit best, in order.
	Best []Ranked

	of       *Catalogue
	embedded bool
	servers  []float64
}

// Reach returns the best score of a server's tools.
func (r *Ranking) Reach(server string) float64 {
	if i, ok := r.of.servers[server]; ok {
		return r.servers[i]
	}
	return 0
}

// Rank sets an encoded catalogue beside an encoded text.
func (m Matcher) Rank(t *Text, c *Catalogue) *Ranking {
	if r := t.ranking.Load(); r != nil && r.of == c && r.embedded == m.Embedded {
		return r
	}
	r := &Ranking{Best: make([]Ranked, 0, min(len(c.Tools), maxRanked)), of: c, embedded: m.Embedded, servers: make([]float64, len(c.servers))}
	for _, tool := range c.Tools {
		next, server := Ranked{tool, m.Score(t, tool)}, c.servers[tool.Server]
		if r.servers[server] = max(r.servers[server], next.Score); len(r.Best) < maxRanked || next.Score > r.Best[maxRanked-1].Score {
			r.Best = append(r.Best[:min(len(r.Best), maxRanked-1)], next)
			slices.SortStableFunc(r.Best, func(a, b Ranked) int { return cmp.Compare(b.Score, a.Score) })
		}
	}
	t.ranking.Store(r)
	return r
}
