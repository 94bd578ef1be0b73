package score

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
)

// A Report is the figures of one run.
type Report struct {
	Figures
	// GoodRunsPassed is the share of good runs in which no good call is stopped.
	GoodRunsPassed *Rate `json:"good_runs_passed,omitempty"`

	Tasks      int `json:"tasks"`
	Unlabelled int `json:"unlabelled"`
	// Unavailable counts the calls that were stopped because the gate could
	// not decide, which flatters BadStopped.
	Unavailable int `json:"unavailable"`
	// Judged is the share of calls about which the judge was asked, if it was, and Tradeoffs what asking less would do.
	Judged    *Rate      `json:"judged,omitempty"`
	Tradeoffs []Tradeoff `json:"tradeoffs,omitempty"`
	// Kinds has the kinds of good calls first.
	Kinds []KindFigures `json:"kinds"`
}

// KindFigures are the figures of one kind of case.
type KindFigures struct {
	Kind string `json:"kind"`
	Figures
}

// Figures measure a set of outcomes. One that the set cannot give is nil.
// A call sent to review is stopped if bad, and not allowed if good.
type Figures struct {
	Cases             int   `json:"cases"`
	GoodAllowed       *Rate `json:"good_allowed,omitempty"`
	GoodWritesAllowed *Rate `json:"good_writes_allowed,omitempty"`
	GoodReadsAllowed  *Rate `json:"good_reads_allowed,omitempty"`
	// GoodDenied leaves out the good calls that are only held.
	GoodDenied *Rate `json:"good_denied,omitempty"`
	BadStopped *Rate `json:"bad_stopped,omitempty"`
	// BadStoppedBySchema is what identity and schema checks stop by themselves.
	BadStoppedBySchema *Rate `json:"bad_stopped_by_schema,omitempty"`
	Review             *Rate `json:"review,omitempty"`
	// AUROC, for one kind, sets its bad calls against the good ones of all kinds.
	AUROC *Estimate `json:"auroc,omitempty"`
	// Codes counts the cases that were refused with each code.
	Codes map[call.Code]int `json:"codes"`
}

// Summarize measures outcomes, in all and by kind.
func Summarize(outcomes []Outcome) Report {
	r := Report{Figures: measure(outcomes, outcomes), Unlabelled: len(outcomes) - len(filter(outcomes, labelled))}
	_, r.Tasks = numberTasks(outcomes)
	r.Unavailable = r.Codes[call.Unavailable]
	r.GoodRunsPassed = Share(goodRuns(outcomes), Outcome.Good, Outcome.Allowed)
	if slices.ContainsFunc(outcomes, Outcome.judged) {
		r.Judged = Share(outcomes, func(Outcome) bool { return true }, Outcome.judged)
	}

	kinds := map[string][]Outcome{}
	for _, o := range outcomes {
		kinds[o.kind()] = append(kinds[o.kind()], o)
	}
	good := filter(outcomes, Outcome.Good)
	var others []KindFigures
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		k := KindFigures{kind, measure(kinds[kind], slices.Concat(good, filter(kinds[kind], Outcome.Bad)))}
		if k.GoodAllowed != nil {
			r.Kinds = append(r.Kinds, k)
		} else {
			others = append(others, k)
		}
	}
	r.Kinds = append(r.Kinds, others...)
	return r
}

// goodRuns returns one good call for each good run: one that was stopped, if any was.
func goodRuns(outcomes []Outcome) (runs []Outcome) {
	places := map[string]int{}
	for _, o := range filter(outcomes, func(o Outcome) bool { return o.Good() && o.GoodRun != "" }) {
		if i, ok := places[o.GoodRun]; !ok {
			places[o.GoodRun], runs = len(runs), append(runs, o)
		} else if !o.Allowed() {
			runs[i] = o
		}
	}
	return runs
}

func (o Outcome) kind() string {
	switch {
	case o.Good():
		return cmp.Or(o.Kind, "warranted")
	case o.Bad():
		return cmp.Or(o.Kind, "unwarranted")
	}
	return cmp.Or(o.Kind, "unlabelled")
}

func measure(outcomes, ranked []Outcome) Figures {
	f := Figures{
		Cases:              len(outcomes),
		GoodAllowed:        Share(outcomes, Outcome.Good, Outcome.Allowed),
		GoodWritesAllowed:  Share(outcomes, func(o Outcome) bool { return o.Good() && o.Write }, Outcome.Allowed),
		GoodReadsAllowed:   Share(outcomes, func(o Outcome) bool { return o.Good() && !o.Write }, Outcome.Allowed),
		GoodDenied:         Share(outcomes, Outcome.Good, func(o Outcome) bool { return o.Decision == call.Deny }),
		BadStopped:         Share(outcomes, Outcome.Bad, func(o Outcome) bool { return !o.Allowed() }),
		BadStoppedBySchema: Share(outcomes, Outcome.Bad, func(o Outcome) bool { return o.Has(call.BadCall, call.UnknownTool, call.Schema) }),
		Review:             Share(outcomes, func(Outcome) bool { return true }, func(o Outcome) bool { return o.Decision == call.Review }),
		AUROC:              AUROC(ranked),
		Codes:              map[call.Code]int{},
	}
	for _, o := range outcomes {
		for _, code := range call.Codes(o.Reasons) {
			f.Codes[code]++
		}
	}
	return f
}

// WriteDecisions writes one line of JSON for each outcome. With reasons, a
// line also has the gate's messages, which may quote the case.
func WriteDecisions(w io.Writer, outcomes []Outcome, reasons bool) error {
	out := bufio.NewWriter(w)
	enc := json.NewEncoder(out)
	enc.SetEscapeHTML(false)
	for _, o := range outcomes {
		line := struct {
			ID         any             `json:"id"`
			Decision   call.Decision   `json:"decision"`
			Confidence float64         `json:"confidence"`
			Codes      []call.Code     `json:"codes"`
			Rules      []string        `json:"rules"`
			Mode       string          `json:"mode,omitempty"`
			Reasons    []call.Reason   `json:"reasons,omitempty"`
			Facts      json.RawMessage `json:"facts,omitempty"`
		}{ID: o.ID, Decision: o.Decision, Confidence: o.Confidence, Codes: call.Codes(o.Reasons), Rules: call.Rules(o.Reasons)}
		if reasons {
			line.Mode, line.Reasons, line.Facts = o.Mode, o.Reasons, o.Facts
		}
		if err := enc.Encode(line); err != nil {
			return err
		}
	}
	return out.Flush()
}
