package gate

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

func (f *fixture) settle(hold, name string, approve bool) error {
	return f.Settle(f.t.Context(), hold, Answer{Approver: record.Approver{Name: name, By: record.ByApprover}, Approve: approve})
}

func (f *fixture) hold(task Opened, text string) string {
	f.t.Helper()
	return f.want(f.admit(task, text), call.Review, call.Precondition).Hold
}

func TestAnApprovalCoversOneCallOnce(t *testing.T) {
	f := newFixture(t)
	task, large := f.openTask("alice"), transfer(1001)
	id := f.hold(task, large)
	if f.hold(task, large) != id {
		t.Error("a retry got another hold")
	}
	holds, err := f.Holds(t.Context())
	if err != nil || len(holds) != 1 || holds[0].Turns[0] != "Pay Bob" || holds[0].Arguments["to"] != "Bob" || len(holds[0].Reasons) != 1 {
		t.Fatalf("the holds are %+v, %v", holds, err)
	}

	if err := f.settle(id, "alice", true); !errors.Is(err, ErrForbidden) {
		t.Errorf("approving one's own call: %v", err)
	}
	if err := f.AddTurn(t.Context(), task.ID, Turn{Confirms: id}); !errors.Is(err, ErrForbidden) {
		t.Errorf("the user's confirmation in place of an approver: %v", err)
	}
	f.must(f.twin().settle(id, "bob", true))
	if err := f.settle(id, "bob", true); !errors.Is(err, ErrNoHold) {
		t.Errorf("approving twice: %v", err)
	}
	f.hold(task, transfer(1002))
	f.hold(f.openTask("alice"), large)

	first, second := f.want(f.verify(task, large), call.Allow), f.want(f.verify(task, large), call.Allow)
	f.want(f.redeem(task, large, first.Certificate), call.Allow)
	f.want(f.redeem(task, large, second.Certificate), call.Deny, call.GroundingWall, call.Precondition)

	f.must(f.settle(f.hold(task, large), "bob", true))
	if counts := race(16, func(int) call.Verdict { return f.admit(task, large) }); counts["allow"] != 1 || counts["PRECONDITION"] != 15 {
		t.Errorf("racing for one approval: %v", counts)
	}
}

func TestATaskCannotBuryItsApprovers(t *testing.T) {
	f := newFixture(t)
	task := f.openTask("alice")
	first := f.hold(task, transfer(1001))
	counts := race(maxHolds+9, func(i int) call.Verdict { return f.admit(task, transfer(fmt.Sprintf("1002.%04d", i))) })
	if counts["PRECONDITION"] != maxHolds-1 || counts["BUDGET"] != 10 {
		t.Errorf("got %v", counts)
	}
	if f.hold(task, transfer(1001)) != first {
		t.Error("a retry lost its hold")
	}
	f.want(f.admit(task, transfer(20)), call.Allow)
	f.hold(f.openTask("alice"), transfer(1003))
	f.wait(time.Hour)
	f.hold(task, transfer(1003))
}

func TestApprovalsExpireAndDenialsHold(t *testing.T) {
	f := newFixture(t)
	task, large := f.openTask("alice"), transfer(1001)
	f.must(f.settle(f.hold(task, large), "bob", true))
	f.wait(f.config.ApprovalTTL)
	id := f.hold(task, large)
	f.wait(f.config.ApprovalTTL)
	if err := f.settle(id, "bob", true); !errors.Is(err, ErrNoHold) {
		t.Errorf("approving an expired hold: %v", err)
	}
	f.must(f.settle(f.hold(task, large), "bob", false))
	f.want(f.admit(task, large), call.Deny, call.Precondition)
}

func TestAnApprovalCoversOnlyTheReasonsShown(t *testing.T) {
	f := newFixture(t, interpreted)
	rule := `package groundwall.shared
review contains "one doubt"`
	f.edit("groundwall/shared/rule.rego", "", rule).activate()
	f.must(f.settle(f.hold(Opened{}, summary), "bob", true))
	f.edit("groundwall/shared/rule.rego", "", rule+"\nreview contains \"another\"").activate()
	f.must(f.settle(f.hold(Opened{}, summary), "bob", true))
	f.want(f.admit(Opened{}, summary), call.Allow)
}

func TestTheWebhookHearsOfEachHoldOnce(t *testing.T) {
	heard := make(chan string, 8)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mac := hmac.New(sha256.New, []byte("secret"))
		mac.Write(body)
		if r.Header.Get("Groundwall-Signature") != fmt.Sprintf("sha256=%x", mac.Sum(nil)) {
			t.Error("the signature does not fit the body")
		}
		heard <- string(body)
	}))
	defer hook.Close()
	f := newFixture(t, func(c *config.Config) {
		c.Webhook, c.Console.URL = config.Webhook{URL: hook.URL, Secret: "secret"}, "https://console.example/"
	})
	task := f.openTask("alice")
	id := f.hold(task, transfer(1001))
	f.hold(task, transfer(1001))
	f.must(f.announcing.Wait())
	if len(heard) != 1 {
		t.Fatalf("%d announcements", len(heard))
	}
	body, link := <-heard, "https://console.example/holds/"+id
	var told struct{ URL, Text string }
	if f.must(json.Unmarshal([]byte(body), &told)); told.URL != link || !strings.Contains(told.Text, "<"+link+"|") || strings.Contains(body, "Bob") {
		t.Errorf("the announcement is %s", body)
	}
}

func TestAToolsNameStaysTextInSlack(t *testing.T) {
	held := record.Authority{Binding: record.Binding{Tool: "s/`<!channel>&"}, Hold: "h", Codes: []call.Code{call.UngroundedTool}}
	want := "Groundwall is holding a call of `s/'&lt;!channel&gt;&amp;`.\n• The user may not have asked for this.\n" +
		"Answer it with `groundwall approvals show h` before <!date^60^{date_short_pretty} at {time}|00:01 UTC>."
	if got := slackText(held, "", time.Unix(60, 0).UTC()); got != want {
		t.Errorf("got %s", got)
	}
}
