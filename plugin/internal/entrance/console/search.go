package console

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/ledger/timeline"
)

// The ledger has no index of its texts, which could not be erased with them. So
// a page reads for a short time and says where it stopped, and the browser asks
// for the next stretch by itself.
const (
	pageSteps = 50
	readFor   = 120 * time.Millisecond
	// clockSlack is how far the ledger's order may differ from that of its times.
	clockSlack = 5 * time.Minute
)

// A view is one choice of what Activity shows.
type view struct {
	Key, Label string
	kinds      []string
	decisions  []call.Decision // nil for any
}

var views = []view{
	{"", "Everything", []string{record.KindTask, record.KindAuthority, record.KindApproval}, nil},
	{"tasks", "What users asked", []string{record.KindTask}, nil},
	{"stopped", "Held or denied", []string{record.KindAuthority}, []call.Decision{call.Review, call.Deny}},
	{"held", "Held", []string{record.KindAuthority}, []call.Decision{call.Review}},
	{"denied", "Denied", []string{record.KindAuthority}, []call.Decision{call.Deny}},
	{"allowed", "Allowed", []string{record.KindAuthority}, []call.Decision{call.Allow}},
	{"answers", "Approvals and refusals", []string{record.KindApproval}, nil},
}

// A query selects the events that meet all of its conditions.
type query struct {
	Text, Tool, Person, Show, From, To string

	view         view
	since, until time.Time
	// An entry is decoded only if its leaf has one of kinds and of decisions, and it has all of words.
	kinds, decisions, words [][]byte
}

// plainWord is text that JSON writes as it is.
var plainWord = regexp.MustCompile(`[a-z0-9]+`)

func readQuery(form url.Values) (*query, error) {
	field := func(name string) string { return strings.TrimSpace(form.Get(name)) }
	q := &query{Text: field("q"), Tool: field("tool"), Person: field("person"), Show: field("show"), From: field("from"), To: field("to")}
	i := slices.IndexFunc(views, func(v view) bool { return v.Key == q.Show })
	if i < 0 {
		return nil, refuse(http.StatusBadRequest, "Activity cannot show %.40q.", q.Show)
	}
	q.view = views[i]
	for _, kind := range q.view.kinds {
		q.kinds = append(q.kinds, fmt.Appendf(nil, `"kind":%q`, kind))
	}
	for _, decision := range q.view.decisions {
		q.decisions = append(q.decisions, fmt.Appendf(nil, `"decision":%q`, decision))
	}
	for _, word := range plainWord.FindAllString(strings.ToLower(q.Text+" "+q.Tool), 8) {
		q.words = append(q.words, []byte(word))
	}
	var err error
	if q.since, err = day(q.From, 0); err == nil {
		q.until, err = day(q.To, 1)
	}
	return q, err
}

// day returns the start of a later day than the one written, or for "" the zero time.
func day(text string, later int) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	t, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return t, refuse(http.StatusBadRequest, "%.40q is no date. Write one like 2026-01-31.", text)
	}
	return t.AddDate(0, 0, later), nil
}

// mayMatch is a quick test, which passes all that [query.matches] does.
func (q *query) mayMatch(s evidence.Stored) bool {
	inLeaf := func(needle []byte) bool { return bytes.Contains(s.Leaf, needle) }
	if !slices.ContainsFunc(q.kinds, inLeaf) || q.decisions != nil && !slices.ContainsFunc(q.decisions, inLeaf) {
		return false
	}
	if len(q.words) == 0 {
		return true
	}
	text := slices.Concat(s.Leaf, s.Private)
	for i, b := range text {
		if 'A' <= b && b <= 'Z' {
			text[i] += 'a' - 'A'
		}
	}
	return !slices.ContainsFunc(q.words, func(word []byte) bool { return !bytes.Contains(text, word) })
}

func (q *query) matches(e *timeline.Event) bool {
	has := func(text, part string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(part)) }
	if !slices.Contains(q.view.kinds, e.Kind) || q.view.decisions != nil && !slices.Contains(q.view.decisions, e.Decision) ||
		!has(e.Tool, q.Tool) || !has(e.Principal, q.Person) || e.Time.Before(q.since) || q.To != "" && !e.Time.Before(q.until) {
		return false
	}
	text := strings.Join(slices.Concat(
		[]string{e.Text(), e.Turn.Assistant, e.Tool, timeline.JSON(e.Arguments), e.Task, e.Action, e.Hold}, call.Rules(e.Reasons)), "\n")
	return !slices.ContainsFunc(strings.Fields(q.Text), func(word string) bool { return !has(text, word) })
}

// errEnough ends a scan.
var errEnough = errors.New("enough")

// A stretch is as much of the ledger as one page reads.
type stretch struct {
	// Next is the page that goes on from here, or "" at the end. Unfinished says
	// that this one ran out of time before it was full.
	Next       string
	Unfinished bool

	until time.Time
	read  int
}

// full reports whether the page ends before the entry at seq, and notes where the next begins.
func (s *stretch) full(page *url.URL, steps int, cursor string, seq int64) bool {
	if s.read++; s.read == 1 { // each page gets somewhere
		s.until = time.Now().Add(readFor)
		return false
	}
	if steps < pageSteps && time.Now().Before(s.until) {
		return false
	}
	form := page.Query()
	form.Set(cursor, fmt.Sprint(seq))
	s.Next, s.Unfinished = page.EscapedPath()+"?"+form.Encode(), steps < pageSteps
	return true
}

func decode(s evidence.Stored) (*timeline.Event, error) {
	e, err := s.Open()
	if err != nil {
		return nil, fmt.Errorf("entry %d is damaged: %w; run groundwall audit verify", s.Seq, err)
	}
	return timeline.EventOf(e)
}
