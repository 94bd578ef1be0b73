package audit

import (
	"cmp"
	_ "embed" // for the template
	"html/template"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/ledger/timeline"
)

// What a page shows. Its charts count everything that is selected.
const (
	maxPageTasks  = 200
	maxTaskEvents = 200
	maxChartRows  = 12
	timeColumns   = 48
)

//go:embed page.html
var pageText string

// page is the data of page.html.
type page struct {
	Audit    *Report
	Made     time.Time
	Total    timeline.Tally
	From, To time.Time
	Step     time.Duration
	OverTime []bar
	ByTool   []bar
	ByCode   []bar
	Tasks    []*task
	Dropped  int
}

// A bar is a tally, and the share of its chart's longest bar, in percent.
type bar struct {
	Label string
	timeline.Tally
	Length float64
}

// A task is the timeline of one, as far as the page has room.
type task struct {
	ID string
	timeline.Timeline
	More int
}

func (t *task) add(e *Event, selected bool) {
	steps := len(t.Steps)
	if t.Add(e, selected); len(t.Steps) > maxTaskEvents {
		t.Steps, t.More = t.Steps[:steps], t.More+1
	}
}

// WritePage writes one self-contained HTML page on the selected events, under an audit's result.
func WritePage(w io.Writer, log Log, filter Filter, audit *Report, now time.Time) error {
	p := &page{Audit: audit, Made: now}
	minutes, tools, codes := map[int64]timeline.Tally{}, map[string]timeline.Tally{}, map[string]timeline.Tally{}
	tasks := map[string]*task{}
	selects := filter.selector()
	err := scan(log, func(e *Event) error {
		selected := selects(e)
		if e.Kind == record.KindAuthority && selected {
			tool, minute, counted := cmp.Or(e.Authority.Tool, "(not pinned)"), e.Time.Unix()/60, timeline.Count(e)
			p.Total, minutes[minute], tools[tool] = p.Total.Plus(counted), minutes[minute].Plus(counted), tools[tool].Plus(counted)
			for _, code := range e.Codes {
				codes[string(code)] = codes[string(code)].Plus(counted)
			}
		}
		if t := tasks[e.Task]; t != nil {
			t.add(e, selected)
		} else if e.Task != "" && (selected || e.Kind == record.KindTask) || e.Action != "" && selected {
			tasks[e.Task] = &task{ID: e.Task}
			if from := e.Opening.From; from != nil && tasks[from.Task] != nil {
				tasks[e.Task].Branch(&tasks[from.Task].Timeline, e.Opening.Turn)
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
	p.Tasks = slices.DeleteFunc(p.Tasks, func(t *task) bool { return len(t.Steps) == 0 })
	p.keepLatest(tasks)
	slices.Reverse(p.Tasks)
	p.chartTime(minutes)
	p.ByTool, p.ByCode = ranked(tools), ranked(codes)

	t, err := timeline.Templates("page").Funcs(template.FuncMap{"outcomes": func() []Outcome { return Outcomes }}).Parse(pageText)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

// CSS returns the style of the timelines.
func (*page) CSS() template.CSS { return timeline.CSS }

func (p *page) keepLatest(tasks map[string]*task) {
	old := max(len(p.Tasks)-maxPageTasks, 0)
	for _, t := range p.Tasks[:old] {
		delete(tasks, t.ID)
		p.Dropped += min(len(t.Steps), 1)
	}
	p.Tasks = slices.Delete(p.Tasks, 0, old)
}

func (p *page) chartTime(minutes map[int64]timeline.Tally) {
	if len(minutes) == 0 {
		return
	}
	sorted := slices.Sorted(maps.Keys(minutes))
	end := sorted[len(sorted)-1] + 1 // the axis ends with the last decision
	step := (end-sorted[0]-1)/timeColumns + 1
	first := end - step*timeColumns
	p.Step = time.Duration(step) * time.Minute
	p.From, p.To = time.Unix(first*60, 0).UTC(), time.Unix((end-1)*60, 0).UTC()
	p.OverTime = make([]bar, timeColumns)
	for minute, counted := range minutes {
		i := (minute - first) / step
		p.OverTime[i].Label = p.From.Add(time.Duration(i) * p.Step).Format("2006-01-02 15:04")
		p.OverTime[i].Tally = p.OverTime[i].Plus(counted)
	}
	scale(p.OverTime)
}

func ranked(tallies map[string]timeline.Tally) (bars []bar) {
	for label, counted := range tallies {
		bars = append(bars, bar{Label: label, Tally: counted})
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
