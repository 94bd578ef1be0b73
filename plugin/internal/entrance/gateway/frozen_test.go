package gateway

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/internal/harness/chat"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// In each of two APIs, a result was withheld and the conversation then branched. One
// branch awaits a result, and the other the user's yes. The files are their next requests.
func TestFrozenConversationsGoOn(t *testing.T) {
	dir := harness.Frozen(t, "gateway-1")
	r := newRig(t, "", ungrounded)
	then, err := time.Parse(time.RFC3339, strings.TrimSpace(harness.Read(t, filepath.Join(dir, "time"))))
	r.must(err)
	r.ahead.Store(int64(time.Until(then)))
	r.config.Bundle, r.config.BundleName, r.config.State = filepath.Join(dir, "bundle"), "bank", filepath.Join(dir, "state")
	r = r.replica()
	if list, n, err := Seen(t.Context(), r.gate, time.Hour, "app"); n != 1 || !strings.Contains(string(list), `"not_pinned"`) {
		t.Errorf("the tools that were seen are %s: %v", list, err)
	}
	for _, mode := range []string{"completions", "responses"} {
		app := r.app(chat.Modes[mode])
		send := func(name string) chat.Message {
			_, wire, err := harness.Send(t, http.MethodPost, r.url+string(app.API), app.Header, harness.Read(t, filepath.Join(dir, mode+"-"+name+".json")))
			r.must(err)
			return app.Receive(t, wire)
		}
		r.events = nil
		wantText(t, send("result"), "I read: 4200 euros")
		if results := r.steps("result"); len(results) != 1 || results[0].Verdict.Action == "" || r.modelRead("SECRET") {
			t.Errorf("%s: the results are %+v", mode, results)
		}
		wantCalls(t, send("yes"), to("Carol", "600"))
		if q := questionOf(t, r, r.lastAdmit()); q.Task.Turns != 3 || q.History != record.HistoryComplete {
			t.Errorf("%s: the task is %+v, with a %s history", mode, q.Task, q.History)
		}
	}
}
