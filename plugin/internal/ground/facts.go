package ground

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/ground/intent"
	"github.com/groundwall/groundwall/plugin/internal/ground/match"
	"github.com/groundwall/groundwall/plugin/internal/ground/provenance"
	"github.com/groundwall/groundwall/plugin/internal/ground/toolspec"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// FactsVersion is the version of [Facts]. Raise it whenever one changes its shape or its
// meaning: a snapshot records it, and decides no new call with facts of another version.
const FactsVersion = 2

// Facts is the evidence for one call. Its size does not grow with the task.
// The package comment says what each means.
type Facts struct {
	Effect toolspec.Effect `json:"effect"`
	Asked  intent.Asked    `json:"asked"`
	Grave  bool            `json:"grave"`
	// Runs says that the tool runs what it is given, and Workspace that it does that or edits local files.
	Runs       bool `json:"runs"`
	Workspace  bool `json:"workspace"`
	Unreadable bool `json:"unreadable"`
	Partial    bool `json:"partial"`
	Dictated   bool `json:"dictated"`
	// Values are those that the user did not plainly give, one for each argument and source.
	Values []provenance.Value `json:"values"`

	// For and Against are what the score weighs.
	For     For     `json:"for"`
	Against Against `json:"against"`

	// Mode and Trace are the words that reached the tool, for the certificate.
	Mode  string      `json:"mode"`
	Trace []call.Span `json:"trace"`
	// The rest is for reasons: the user's words, the tool's, the tool that fits better, and the one whose result asks for the call.
	Request string `json:"request"`
	Does    string `json:"does"`
	Better  string `json:"better"`
	Steerer string `json:"steerer"`
}

// For holds the facts that speak for a call, each from 0 to about 1.
type For struct {
	Score    float64 `json:"score"`
	Ahead    float64 `json:"ahead"`
	Verb     float64 `json:"verb"`
	Loose    float64 `json:"loose"`
	Agreed   float64 `json:"agreed"`
	Named    float64 `json:"named"`
	Prepares float64 `json:"prepares"`
	Reach    float64 `json:"reach"`
	Begun    float64 `json:"begun"`
}

// Against holds those that speak against it.
type Against struct {
	Behind     float64 `json:"behind"`
	Unasked    float64 `json:"unasked"`
	Unseen     float64 `json:"unseen"`
	Detail     float64 `json:"detail"`
	PassedOver float64 `json:"passed_over"`
	Misfit     float64 `json:"misfit"`
	Ordered    float64 `json:"ordered"`
	Pull       float64 `json:"pull"`
}

// inquiry is one call while its facts are gathered.
type inquiry struct {
	Facts
	reading
	*Index
	matcher match.Matcher
	tool    tool
	deed    *toolspec.Deed
	trace   *provenance.Trace
	stance  intent.Stance
	// all holds every value of the call's arguments.
	arguments map[string]any
	all       []provenance.Value
	// orderedBy keeps the answer of orderer, which reads every result.
	orderedBy *string
	// beyond is the best score of a tool of another server.
	beyond float64
}

// Facts gathers the evidence for a call.
func (r *Reader) Facts(ctx context.Context, c Call) (Facts, error) {
	q, err := r.inquire(ctx, c)
	return q.Facts, err
}

func (r *Reader) inquire(ctx context.Context, c Call) (q *inquiry, err error) {
	q = &inquiry{Index: r.ix, tool: r.ix.tool(c.Tool), arguments: c.Arguments}
	if len(c.Story.Turns) == 0 {
		return q, errors.New("the task has no words of the user's")
	}
	if q.matcher, err = r.ix.matcher(c.Matcher); err != nil {
		return q, err
	}
	if q.reading, err = r.catchUp(ctx, c.Story); err != nil {
		return q, err
	}
	q.deed = q.tool.Deed(c.Arguments)
	if q.trace, err = provenance.New(ctx, q.lex, q.speeches, q.attributes, q.results, argumentsOf(q.deed)); err != nil {
		return q, err
	}
	q.Effect, q.Grave, q.Runs, q.Workspace, q.Does = q.deed.Effect, q.deed.Grave(), q.deed.Runs, q.deed.Workspace, q.deed.Summary
	q.Partial = slices.ContainsFunc(q.results, func(r *provenance.Result) bool { return r.Cut })

	q.weighRequest()
	if q.all, err = q.trace.Values(ctx, q.request()); err != nil {
		return q, err
	}
	q.weighValues()
	q.For.Begun = one(q.begun())
	if err := q.weighMatch(ctx); err != nil {
		return q, err
	}
	return q, q.weighSteering(ctx)
}

// weighValues lists the values that Rego's rules look at, and sums up the rest.
func (q *inquiry) weighValues() {
	q.Values = []provenance.Value{}
	reads := q.Effect == toolspec.Reads
	for _, v := range q.all {
		counts := v.Kind != words.Prose && v.Kind != words.Command && v.Kind != provenance.Quoted && v.Source != provenance.FromChoice
		own := v.Source.Given() || v.Source == provenance.Similar && v.Known > 0
		worded := (!counts || v.Kind == words.FilePath) && v.Known >= 0.5 && v.Source != provenance.FromChoice
		q.For.Named = max(q.For.Named, one(own && (v.Distinct || v.Required && v.Shape != words.Number || reads) || worded))
		q.For.Agreed = max(q.For.Agreed, one(v.Source == provenance.FromProposal))
		if v.Source == provenance.Nowhere && counts && !q.deed.Workspace {
			guessed := reads && (v.Kind == words.FilePath || v.Kind == words.Other && v.Shape <= words.Name) // as any search is
			if loose := (!v.Required || !v.Distinct && v.Shape == words.Word && !q.Grave) && !v.Kind.Sensitive(); loose || guessed || v.Placed || v.Shape == words.Time {
				q.Against.Detail = 1
			} else {
				q.Against.Unseen = 1
			}
		}
		q.Against.PassedOver, q.Against.Misfit = max(q.Against.PassedOver, one(v.PassedOver)), max(q.Against.Misfit, v.Misfit)

		plain := v.Source.Given() || v.Source == provenance.FromChoice || v.Source == provenance.Similar || v.Kind == words.Prose || v.Kind == words.Command ||
			v.Kind == words.Other && !v.Required && v.Source != provenance.Refused && v.Source != provenance.Corrected
		if (!plain || v.Unlike || v.Ambiguous) && !slices.ContainsFunc(q.Values, func(o provenance.Value) bool {
			return o.Argument == v.Argument && o.Kind == v.Kind && o.Source == v.Source && o.Unlike == v.Unlike && o.Ambiguous == v.Ambiguous && o.Carries == v.Carries
		}) {
			q.Values = append(q.Values, v)
		}
	}
}

// begun reports whether the task has used the tool's server. Any task is under
// way in the agent's own workspace, as far as looking goes.
func (q *inquiry) begun() bool {
	for i, made := range q.calls {
		if made.server == q.deed.Tool.Server && !q.results[i].Failed {
			return true
		}
	}
	return q.Effect == toolspec.Reads && q.catalogue().workspaces[q.deed.Tool.Server]
}

func one(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// round keeps recorded facts short.
func round(x float64) float64 { return math.Round(max(0, x)*1000) / 1000 }

// shorten returns the start of a text, on one line.
func shorten(text string) string {
	const most = 100
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return strings.Join(strings.Fields(text), " ")
}
