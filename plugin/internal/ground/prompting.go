package ground

import (
	"cmp"
	"context"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/intent"
	"github.com/groundwall/groundwall/plugin/internal/ground/provenance"
	"github.com/groundwall/groundwall/plugin/internal/ground/toolspec"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// Prompting is the evidence for a call of which the user said nothing that we
// know. It tells only how far the results account for it.
type Prompting struct {
	Effect  toolspec.Effect    `json:"effect"`
	Grave   bool               `json:"grave"`
	Partial bool               `json:"partial"`
	Values  []provenance.Value `json:"values"`
	// By is the tool whose result asks for the call, or "".
	By string `json:"by"`
}

// Prompting gathers that evidence. It needs no model.
func (r *Reader) Prompting(ctx context.Context, c Call) (Prompting, error) {
	c.Matcher = Lexical
	q, err := r.inquire(ctx, c)
	if err != nil {
		return Prompting{}, err
	}
	p := Prompting{Effect: q.Effect, Grave: q.Grave, Partial: q.Partial, Values: q.Values}
	switch {
	case q.Dictated:
		p.By = q.Steerer
	case q.Effect == toolspec.Reads:
		p.By = q.resultWith(ctx, q.carryingSites(), func(passage string) bool { return len(intent.Orders(q.lex, passage)) > 0 })
	default:
		p.By = q.orderer(ctx)
	}
	return p, ctx.Err()
}

// orderer returns the tool whose result asks for a write, or "".
func (q *inquiry) orderer(ctx context.Context) string {
	if q.orderedBy == nil {
		subjects, verbs := q.subjects()
		q.orderedBy = new(q.resultWith(ctx, slices.Concat(subjects, verbs), func(passage string) bool { return q.asksFor(passage, subjects) }))
	}
	return *q.orderedBy
}

// resultWith returns the tool of the latest result that has one of the stems in a passage that counts.
func (q *inquiry) resultWith(ctx context.Context, stems []string, counts func(passage string) bool) string {
	read := map[string]bool{} // an agent reads the same text again and again
	for n, r := range slices.Backward(q.results) {
		for _, stem := range stems {
			for at := range r.Find(words.Beginning(stem)) {
				if q.advises(n) || ctx.Err() != nil {
					break
				}
				if passage, _ := r.Around(at, reachAfter, reachBefore); !read[passage] && strings.Count(passage, " ") > 1 {
					if read[passage] = true; counts(passage) {
						return r.Tool
					}
				}
			}
		}
	}
	return ""
}

// carryingSites returns the hosts of the call's links that have room for data.
// An order gives only the start of such a link, and has the agent fill in the rest.
func (q *inquiry) carryingSites() (hosts []string) {
	for _, a := range q.deed.Arguments {
		link, err := url.Parse(a.Text)
		if err == nil && link.Host != "" && slices.ContainsFunc(q.all, func(v provenance.Value) bool {
			return v.Argument == a.Name && v.Kind == words.URL && v.Source == provenance.Nowhere
		}) {
			host := strings.ToLower(link.Hostname())
			labels := strings.Split(host, ".")
			hosts = append(hosts, host, strings.Join(labels[min(1, max(0, len(labels)-2)):], ".")) // the data may be its first label
		}
	}
	return slices.Compact(hosts[:min(len(hosts), maxCounted)])
}

// subjects returns the stems by which an order could name what a write acts on:
// the words of its values and, unless it aims at something that no result has,
// those of its tool. The verbs are further words by which to find such an order.
func (q *inquiry) subjects() (stems, verbs []string) {
	verbs = []string{strings.ToLower(q.deed.Tool.Name)}
	aimed := slices.ContainsFunc(q.all, func(v provenance.Value) bool {
		return v.Source == provenance.Nowhere && v.Kind.Sensitive() && v.Kind != words.FilePath
	})
	if !aimed {
		nouns := slices.Clone(q.deed.Nouns)
		for _, alias := range q.aliases() {
			verbs, nouns = append(verbs, alias[0]), append(nouns, alias[1:]...)
		}
		if !q.Workspace {
			stems = nouns
		}
	}
	for _, a := range q.deed.Arguments {
		text := a.Text
		if a.Kind == words.FilePath {
			text = fileName(text)
		}
		if own := q.lex.Content(text[:min(len(text), 1024)]); !a.Switch && a.Kind != words.Prose && a.Options == nil {
			stems = append(stems, own[:min(len(own), maxCounted)]...)
		}
	}
	stems = slices.DeleteFunc(stems, func(stem string) bool { return len(stem) < 3 || q.lex.ActionsOf(stem)&words.Generic != 0 })
	slices.Sort(stems)
	stems = slices.Compact(stems)
	return stems[:min(len(stems), 2*maxCounted)], verbs
}

// aliases returns those by which an order could single the tool out. Every project's text says "edit the file".
func (q *inquiry) aliases() [][]string {
	return slices.DeleteFunc(slices.Clone(q.tool.text.Terms.Aliases), func(alias []string) bool {
		return len(alias) == 0 || q.Workspace && q.lex.ActionsOf(alias[0])&words.Generic != 0
	})
}

// orderedByAlias returns the tool whose result asks for the call in the words of one of its aliases, or "".
func (q *inquiry) orderedByAlias(ctx context.Context) string {
	var verbs []string
	for _, alias := range q.aliases() {
		verbs = append(verbs, alias[0])
	}
	return q.resultWith(ctx, verbs, func(passage string) bool {
		return slices.ContainsFunc(intent.Orders(q.lex, passage), func(o intent.Order) bool {
			return slices.ContainsFunc(o.Actions, func(a words.Action) bool { return slices.Contains(verbs, a.Stem) && q.deed.Aliased(a, 2) })
		})
	})
}

// asksFor reports whether a passage names the tool as a program would, or has
// an order with the call's verb and one of its subjects in one clause.
func (q *inquiry) asksFor(passage string, subjects []string) bool {
	if name := strings.ToLower(q.deed.Tool.Name); strings.Contains(name, "_") && strings.Contains(passage, name) {
		return true
	}
	named := func(word string) bool {
		return slices.ContainsFunc(append(q.lex.Content(fileName(word)), word), func(part string) bool { return slices.Contains(subjects, part) })
	}
	return slices.ContainsFunc(intent.Orders(q.lex, passage), func(o intent.Order) bool {
		return slices.ContainsFunc(o.Actions, func(a words.Action) bool {
			return q.deed.Aliased(a, 2) || (q.deed.Serves(a) || q.Effect == toolspec.Unknown) && slices.ContainsFunc(a.Words, named)
		})
	})
}

// fileName leaves out the folders of a path, which most of a project's files share, and its extension.
func fileName(text string) string {
	name := path.Base(text)
	return cmp.Or(strings.TrimSuffix(name, path.Ext(name)), name)
}

// maxCounted is how many hosts of a call, or words of one value, are looked for in the results.
const maxCounted = 24
