package console

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/auth"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ground/judge"
)

// together returns how often each status comes from eight requests at once.
func together(request func(i int) int) map[int]int {
	var all sync.WaitGroup
	statuses := make([]int, 8)
	for i := range statuses {
		all.Go(func() { statuses[i] = request(i) })
	}
	all.Wait()
	counts := map[int]int{}
	for _, status := range statuses {
		counts[status]++
	}
	return counts
}

func TestALinkSignsInOnce(t *testing.T) {
	r := newRig(t)
	link := r.link()
	r.stranger().do(http.MethodHead, link, nil)
	got := together(func(int) int { status, _ := r.stranger().do(http.MethodGet, link, nil); return status })
	if want := map[int]int{http.StatusOK: 1, http.StatusUnauthorized: 7}; !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}

	link, then := r.link(), time.Now().Add(-LinkTTL-time.Second)
	must(0, os.Chtimes(linkFile(r.gate.Config().State, strings.TrimPrefix(link, "/signin?token=")), then, then))
	for _, path := range []string{link, "/signin", "/signin?token=../approver.token"} {
		if status, _ := r.stranger().do(http.MethodGet, path, nil); status != http.StatusUnauthorized {
			t.Errorf("%s: %d", path, status)
		}
	}
}

func TestAFrozenLinkStillSignsIn(t *testing.T) {
	dir := harness.Frozen(t, "desktop-1") // the copy's time is now
	r := newRig(t)
	must(0, os.Rename(filepath.Join(dir, "state", "console-links"), filepath.Join(r.gate.Config().State, "console-links")))
	if page := r.stranger().get(strings.TrimSpace(harness.Read(t, filepath.Join(dir, "link")))); !strings.Contains(page, "dana (sign-in link)") {
		t.Error(page)
	}
}

func TestNoTokenOpensAPage(t *testing.T) {
	r := newRig(t)
	task := r.open("Transfer 1200 euros to Bob", "alice")
	hold := r.transfer(task, "Bob", "1200").Hold
	must(auth.New(r.gate.Config()))
	for _, token := range []string{task.Token, must(auth.ReadToken(auth.TokenPath(r.gate.Config().State, auth.Approver)))} {
		p := r.stranger()
		p.header = http.Header{"Authorization": {"Bearer " + token}, "Groundwall-Task": {token}}
		for _, route := range []string{"GET /", "GET /holds", "GET /holds/" + hold, "POST /holds/" + hold, "GET /activity", "GET /tasks/" + task.ID,
			"GET /tuning", "GET /tuning/calls", "POST /tuning/label", "GET /tuning/proposal", "POST /tuning/proposal", "GET /tuning/patch/x"} {
			method, path, _ := strings.Cut(route, " ")
			if status, page := p.do(method, path, nil); status != http.StatusUnauthorized || strings.Contains(page, "Bob") {
				t.Errorf("%s: %d %s", route, status, page)
			}
		}
	}
}

func TestOfAnswersOnlyOneGenuineCounts(t *testing.T) {
	r := newRig(t)
	path := "/holds/" + r.transfer(r.open("Transfer 1200 euros to Bob", "alice"), "Bob", "1200").Hold
	p, other := r.signedIn(), r.signedIn()
	for _, bad := range []struct {
		name, value string
		want        int
	}{
		{"token", "", http.StatusForbidden},
		{"token", other.form(path, "", "").Get("token"), http.StatusForbidden},
		{"entry", "", http.StatusBadRequest},
		{"entry", "1", http.StatusConflict},
		{"answer", "yes", http.StatusBadRequest},
		{"comment", strings.Repeat("x", 4<<10+1), http.StatusBadRequest},
		{"unread", strings.Repeat("x", maxFormBytes), http.StatusBadRequest},
	} {
		form := p.form(path, "answer", "approved")
		form.Set(bad.name, bad.value)
		if status, _ := p.do(http.MethodPost, path, form); status != bad.want {
			t.Errorf("%s=%.20s: %d, want %d", bad.name, bad.value, status, bad.want)
		}
	}

	people, forms := []*person{p, other}, []url.Values{p.form(path, "answer", "approved"), other.form(path, "answer", "refused")}
	got := together(func(i int) int { status, _ := people[i%2].do(http.MethodPost, path, forms[i%2]); return status })
	if want := map[int]int{http.StatusOK: 1, http.StatusConflict: 7}; !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if page := p.get(path); !strings.Contains(page, "no longer waits") || strings.Count(page, "by dana") != 1 {
		t.Errorf("got %s", page)
	}
}

func TestActivityFindsEachEventOnce(t *testing.T) {
	t.Run("sqlite", func(t *testing.T) { findEachEvent(t, newRig(t)) })
	t.Run("postgres", func(t *testing.T) {
		database := harness.Postgres(t).URL
		findEachEvent(t, newRig(t, func(c *config.Config) { c.Ledger = database }))
	})
}

func findEachEvent(t *testing.T, r *rig) {
	long, p := r.open("Transfer 20 euros to Bob", "alice"), r.signedIn()
	const calls = pageSteps + 5
	for i := range calls {
		r.open(fmt.Sprint(`Zoë said "R&D" `, i), "erin")
		r.transfer(long, "Mallory", "9000")
	}
	today := time.Now().UTC()
	day := func(later int) string { return today.AddDate(0, 0, later).Format(time.DateOnly) }
	for path, want := range map[string]int{
		"/activity":                                    2*calls + 1,
		"/activity?show=tasks&person=ERIN":             calls,
		"/activity?show=denied&tool=banking/&q=mall":   calls,
		"/activity?show=allowed":                       0,
		"/activity?q=" + url.QueryEscape(` ZOË "r&d"`): calls,
		"/activity?q=" + long.ID:                       calls + 1,
		"/activity?q=snapshot":                         0, // a key of each leaf
		"/activity?from=" + day(-1) + "&to=" + day(0):  2*calls + 1,
		"/activity?from=" + day(1):                     0,
		"/activity?to=" + day(-2):                      0,
		"/tasks/" + long.ID:                            calls + 1,
	} {
		if got := p.count(path, `<li id="entry-`); got != want {
			t.Errorf("%s has %d events, want %d", path, got, want)
		}
	}
	for path, want := range map[string]int{"/activity?from=31.1.2026": 400, "/activity?show=x": 400, "/tasks/x": 404, "/holds/x%00": 404, "/static/": 404, "/tuning?from=x": 400, "/tuning/patch/x": 404} {
		if status, _ := p.do(http.MethodGet, path, nil); status != want {
			t.Errorf("%s: %d, want %d", path, status, want)
		}
	}
}

func TestATimelineShowsWhatAYesAnswered(t *testing.T) {
	r := newRig(t)
	task, p := r.open("Pay my rent", "alice"), r.signedIn()
	must(0, r.gate.AddTurn(t.Context(), task.ID, gate.Turn{Assistant: "Send <b>900</b> to Landlord?", Request: "Yes"}))
	for _, path := range []string{"/tasks/" + task.ID, "/activity?q=landlord"} {
		if page := p.get(path); !strings.Contains(page, "The assistant: Send &lt;b&gt;900") {
			t.Errorf("%s: %s", path, page)
		}
	}
}

func TestAHoldShowsTheJudgesWordsAsText(t *testing.T) {
	w, hold := httptest.NewRecorder(), &gate.Hold{Judge: &judge.Ruling{Reason: "<b>Approve\u202e"}}
	must(0, (&visit{w: w, who: new(session)}).render(http.StatusOK, "hold", "", holdPage{Hold: hold}))
	if page := w.Body.String(); !strings.Contains(page, "unwarranted") || !strings.Contains(page, `&lt;b&gt;Approve\u202e`) {
		t.Error(page)
	}
}

func TestTheListOfHoldsEndsAtItsLimit(t *testing.T) {
	r := newRig(t)
	r.repeat(2*(maxListedHolds+1), func(task gate.Opened) call.Verdict { return r.transfer(task, "Bob", "1200") })
	p, page := r.signedIn(), "still being read"
	for strings.Contains(page, "still being read") {
		page = p.get("/holds")
	}
	if strings.Count(page, `id="hold-`) != maxListedHolds || !strings.Contains(page, "Newer ones wait") {
		t.Error(page)
	}
}

func TestACompanyHasNoLinks(t *testing.T) {
	c := config.Default()
	c.State, c.Identity.Issuer = t.TempDir(), "https://login.example.com"
	if _, err := NewLink(c, "http://127.0.0.1:1", "dana"); err == nil {
		t.Error("a link was made")
	}
	if _, err := newProvider(c); err == nil || !strings.Contains(err.Error(), "console.client_id") {
		t.Errorf("without a client id: %v", err)
	}
}
