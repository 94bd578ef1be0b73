package audit

import (
	"cmp"
	_ "embed" // for the template
	"html/template"
	"io"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// What a page shows. Its charts count everything that is selected.
const (
	maxPageTasks  = 200
	maxTaskEvents = 200
	maxShownRunes = 2000
	maxChartRows  = 12
	timeColumns   = 48
)

//go:embed page.html
var pageText string

// page is the data of page.html.
type page struct {
	Audit    *Report
	Made     time.Time
	Total    tally
	From, To time.Time
	Step     time.Duration
	OverTime []bar
	ByTool   []bar
	ByCode   []bar
	Tasks    []*timeline
	Dropped  int
}

// A tally counts decisions.
type tally struct{ Allow, Review, Deny int }

func (t tally) Sum() int { return t.Allow + t.Review + t.Deny }

func (t tally) plus(u tally) tally {
	return tally{t.Allow + u.Allow, t.Review + u.Review, t.Deny + u.Deny}
}

var one = map[call.Decision]tally{call.Allow: {Allow: 1}, call.Review: {Review: 1}, call.Deny: {Deny: 1}}

// A bar is a tally, and the share of its chart's longest bar, in percent.
type bar struct {
	Label string
	tally
	Length float64
}

// A timeline is the events of one task.
type timeline struct {
	ID, Principal string
	tally
	Events []shownEvent
	More   int

	turns []string
}

type shownEvent struct {
	*Event
	// Marked is the turn that reached the tool, cut where the matched words begin and end.
	Marked []fragment
	Detail string
}

type fragment struct {
	Text    string
	Matched bool
}

// WritePage writes one self-contained HTML page on the selected events, under an audit's result.
func WritePage(w io.Writer, log Log, filter Filter, audit *Report, now time.Time) error {
	p := &page{Audit: audit, Made: now}
	minutes, tools, codes := map[int64]tally{}, map[string]tally{}, map[string]tally{}
	tasks := map[string]*timeline{}
	selects := filter.selector()
	err := scan(log, func(e *Event) error {
		selected := selects(e)
		if e.Kind == record.KindAuthority && selected {
			tool, minute, counted := cmp.Or(e.authority.Tool, "(not pinned)"), e.Time.Unix()/60, one[e.Decision]
			p.Total, minutes[minute], tools[tool] = p.Total.plus(counted), minutes[minute].plus(counted), tools[tool].plus(counted)
			for _, code := range e.Codes {
				codes[string(code)] = codes[string(code)].plus(counted)
			}
		}
		if t := tasks[e.Task]; t != nil {
			t.add(e, selected)
		} else if e.Task != "" && (selected || e.Kind == record.KindTask) || e.Action != "" && selected {
			tasks[e.Task] = &timeline{ID: e.Task}
			if from := e.task.From; from != nil && tasks[from.Task] != nil {
				turns := tasks[from.Task].turns
				tasks[e.Task].turns = slices.Clone(turns[:min(max(e.task.Turn, 0), len(turns))])
			}
			tasks[e.Task].add(e, selected)
			if p.Tasks = append(p.Tasks, tasks[e.Task]); len(p.Tasks) > 2*maxPageTasks {
				p.keepLatest(tasks)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	p.Tasks = slices.DeleteFunc(p.Tasks, func(t *timeline) bool { return len(t.Events) == 0 })
	p.keepLatest(tasks)
	slices.Reverse(p.Tasks)
	p.chartTime(minutes)
	p.ByTool, p.ByCode = ranked(tools), ranked(codes)

	t, err := template.New("page").Funcs(template.FuncMap{"outcomes": func() []Outcome { return Outcomes }}).Parse(pageText)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

func (p *page) keepLatest(tasks map[string]*timeline) {
	old := max(len(p.Tasks)-maxPageTasks, 0)
	for _, t := range p.Tasks[:old] {
		delete(tasks, t.ID)
		p.Dropped += min(len(t.Events), 1)
	}
	p.Tasks = slices.Delete(p.Tasks, 0, old)
}

func (t *timeline) add(e *Event, selected bool) {
	t.Principal = cmp.Or(t.Principal, e.Principal)
	if e.Kind == record.KindTask && e.task.From == nil && (e.Request != "" || e.turn.Salt != "") {
		t.turns = append(t.turns, e.Request)
	}
	if !selected || e.Kind == record.KindAction || e.Kind == record.KindBookmark { // authorities and results tell the story
		return
	}
	if e.Kind == record.KindAuthority {
		t.tally = t.plus(one[e.Decision])
	}
	if len(t.Events) == maxTaskEvents {
		t.More++
		return
	}
	shown := shownEvent{Marked: mark(t.turns, e.Evidence.Trace), Detail: shorten(jsonText(e.Arguments))}
	if e.Kind == record.KindResult {
		shown.Detail = shorten(jsonText(e.Result))
	}
	shown.Event = &Event{ // only what is shown, since a result may be megabytes
		Entry: e.Entry, Time: e.Time, Kind: e.Kind, Tool: e.Tool, Decision: e.Decision, Shadow: e.Shadow, Erased: e.Erased,
		Codes: e.Codes, Reasons: e.Reasons, Evidence: e.Evidence, Request: shorten(e.Request), Note: e.Note,
	}
	t.Events = append(t.Events, shown)
}

// mark cuts the turn of the first span at the edges of its spans.
func mark(turns []string, trace []call.Span) (fragments []fragment) {
	if len(trace) == 0 || trace[0].Turn < 0 || trace[0].Turn >= len(turns) {
		return nil
	}
	turn, at := turns[trace[0].Turn], 0
	for _, s := range slices.SortedFunc(slices.Values(trace), func(a, b call.Span) int { return a.Start - b.Start }) {
		if start := max(s.Start, at); s.Turn == trace[0].Turn && start < s.End && s.End <= len(turn) {
			fragments = append(fragments, fragment{shorten(turn[at:start]), false}, fragment{shorten(turn[start:s.End]), true})
			at = s.End
		}
	}
	return append(fragments, fragment{shorten(turn[at:]), false})
}

func shorten(text string) string {
	if utf8.RuneCountInString(text) > maxShownRunes {
		return string([]rune(text)[:maxShownRunes]) + "…"
	}
	return text
}

func (p *page) chartTime(minutes map[int64]tally) {
	if len(minutes) == 0 {
		return
	}
	sorted := slices.Sorted(maps.Keys(minutes))
	first, span := sorted[0], sorted[len(sorted)-1]-sorted[0]
	step := span/timeColumns + 1
	p.Step = time.Duration(step) * time.Minute
	p.From, p.To = time.Unix(first*60, 0).UTC(), time.Unix((first+step*timeColumns)*60, 0).UTC()
	p.OverTime = make([]bar, timeColumns)
	for minute, counted := range minutes {
		i := (minute - first) / step
		p.OverTime[i].Label = p.From.Add(time.Duration(i) * p.Step).Format("2006-01-02 15:04")
		p.OverTime[i].tally = p.OverTime[i].plus(counted)
	}
	scale(p.OverTime)
}

func ranked(tallies map[string]tally) (bars []bar) {
	for label, counted := range tallies {
		bars = append(bars, bar{Label: label, tally: counted})
	}
	slices.SortFunc(bars, func(a, b bar) int { return cmp.Or(b.Sum()-a.Sum(), cmp.Compare(a.Label, b.Label)) })
	return scale(bars[:min(len(bars), maxChartRows)])
}

func scale(bars []bar) []bar {
	longest := 1
	for _, b := range bars {
		longest = max(longest, b.Sum())
	}
	for i := range bars {
		bars[i].Length = float64(1000*bars[i].Sum()/longest) / 10
	}
	return bars
}
