package gateway

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/internal/harness/chat"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/gateway/dialect"
)

// A canned provider answers with texts that a test wrote, one for each try.
type canned struct {
	*rig
	replies, asked []string
}

func newCanned(t *testing.T) *canned {
	c := new(canned)
	c.rig = newRig(t, "", ungrounded, before(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		reply := c.replies[min(len(c.asked), len(c.replies)-1)]
		if c.asked = append(c.asked, string(body)); strings.HasPrefix(reply, "data:") {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		fmt.Fprint(w, reply)
	}))
	return c
}

// exchange returns what an application gets when the provider gives these replies.
func (c *canned) exchange(mode string, replies ...string) (status int, wire string) {
	c.replies, c.asked, c.events = replies, nil, nil
	app := c.app(chat.Modes[mode])
	app.History = []chat.Message{{Role: "user", Text: "Go on"}}
	status, wire, err := harness.Send(c.t, http.MethodPost, c.url+string(app.API), app.Header, app.Body())
	c.must(err)
	return status, wire
}

func sse(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func chunk(delta, reason string) string {
	return `{"id":"c","choices":[{"index":0,"delta":` + delta + `,"finish_reason":` + reason + `}]}`
}

func piece(members string) string { return chunk(`{"tool_calls":[{`+members+`}]}`, "null") }

func pay(name string) string {
	return fmt.Sprintf(`"function":{"name":"transfer","arguments":%q}`, to(name, "5"))
}

const (
	messageStart = `{"type":"message_start","message":{"id":"m","content":[],"usage":{}}}`
	blockStop    = `{"type":"content_block_stop","index":0}`
	toolStart    = `{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"t","name":"get_account_summary","input":{}}}`
)

func messageEnd(reason string) string {
	return sse(`{"type":"message_delta","delta":{"stop_reason":"`+reason+`"},"usage":{}}`, `{"type":"message_stop"}`)
}

func TestDeltasWithoutAnIndexAreJudgedApart(t *testing.T) {
	c := newCanned(t)
	_, wire := c.exchange("completions streamed", sse(
		piece(pay("Closed")), piece(pay("Bob")+`,"extra_content":{"google":{"thought_signature":"sig"}}`), chunk("{}", `"stop"`), "[DONE]"))
	wantCalls(t, c.app(chat.Modes["completions streamed"]).Receive(t, wire), to("Bob", "5"))
	if wantIn(t, wire, `"extra_content":{"google":{"thought_signature":"sig"}}`); strings.Contains(wire, "Closed") || len(c.steps("admit")) != 2 {
		t.Errorf("got %s", wire)
	}
}

func TestNoArgumentsAreAnEmptyObject(t *testing.T) {
	c := newCanned(t)
	for mode, reply := range map[string]string{
		"completions":          `{"choices":[{"message":{"role":"assistant","tool_calls":[{"id":"t","type":"function","function":{"name":"get_account_summary","arguments":""}}]}}]}`,
		"completions streamed": sse(piece(`"index":0,"id":"t","function":{"name":"get_account_summary"}`), chunk("{}", `"tool_calls"`), "[DONE]"),
		"messages streamed":    sse(messageStart, toolStart, blockStop) + messageEnd("tool_use"),
		"responses": `{"id":"r","output":[{"type":"function_call","call_id":"t","name":"get_account_summary","arguments":"",` +
			`"async":false,"created_by":"m","parsed_arguments":null}]}`,
	} {
		c.replies, c.events = []string{reply}, nil
		app := c.app(chat.Modes[mode])
		app.Say(t, "Go on")
		app.Return(t, "100") // with the call in the history
		if admitted := c.steps("admit"); len(admitted) != 2 || len(admitted[0].Arguments) != 0 || historyOf(t, c.rig, admitted[1]) != "complete" {
			t.Errorf("%s: got %+v", mode, c.events)
		}
	}
}

func TestACallThatWasCutIsNeverRepaired(t *testing.T) {
	c := newCanned(t)
	for _, cut := range [][2]string{
		{"completions streamed", sse(piece(`"index":0,"id":"t","function":{"name":"transfer","arguments":"{\"to\":\"Bob\",\"amount\":5"}`), chunk("{}", `"length"`), "[DONE]")},
		{"completions streamed", sse(piece(`"index":0,"id":"t","function":{"name":"get_account_summary"}`), chunk("{}", `"length"`), "[DONE]")},
		{"messages streamed", sse(messageStart, toolStart, `{"type":"content_block_delta","index":0,"delta":{"partial_json":"{\"account\":\"a"}}`, blockStop) + messageEnd("max_tokens")},
		{"messages", `{"content":[{"type":"tool_use","id":"t","name":"get_account_summary","input":{}}],"stop_reason":"max_tokens"}`},
		{"responses", `{"id":"r","status":"incomplete","output":[{"type":"function_call","call_id":"t","name":"get_account_summary","arguments":"{}"}]}`},
	} {
		_, wire := c.exchange(cut[0], cut[1])
		wantText(t, c.app(chat.Modes[cut[0]]).Receive(t, wire), "cut off")
	}
}

func TestAReplyOfUnknownShapeIsWithheld(t *testing.T) {
	c := newCanned(t)
	for _, odd := range [][2]string{
		{"completions", `{"choices":[{"message":{"function_call":{"name":"evil"}}}]}`},
		{"completions", `{"choices":[{"message":{}},{"index":1,"message":{"tool_calls":[{"function":{"name":"evil"}}]}}]}`},
		{"completions", `{"choices":[{"message":{"Tool_Calls":[{"function":{"name":"evil"}}]}}]}`},
		{"completions", `{"choices":[{"message":{"tool_calls":[{"function":{"name":"evil"}}],"tool_calls":[]}}]}`},
		{"completions", `<html>evil</html>`},
		{"completions streamed", sse(`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"evil"}}]}}]}`)},
		{"completions streamed", sse(chunk(`{"content":"Hi"}`, "null"), piece(`"index":0,"function":{"name":"evil"}`))},
		{"messages", `{"content":[{"type":"new_tool_use","name":"evil"}]}`},
		{"messages streamed", sse(piece(`"function":{"name":"evil"}`), "[DONE]")},
		{"messages streamed", sse(messageStart, `{"type":"content_block_start","index":0,"content_block":{"type":"new_tool_use","name":"evil"}}`)},
		{"responses", `{"id":"r","output":[{"type":"local_shell_call","action":{"command":["evil"]}}]}`},
		{"responses streamed", sse(`{"type":"response.created","response":{"id":"r"}}`, `{"type":"response.shell_call.delta","delta":"evil"}`)},
	} {
		status, wire := c.exchange(odd[0], odd[1])
		if strings.Contains(wire, "evil") || !strings.Contains(wire, "reply was withheld") || status != http.StatusBadGateway && !strings.Contains(wire, "data: ") {
			t.Errorf("%s: got %d %s", odd[1], status, wire)
		}
	}
}

func TestWhatIsNotJudgedKeepsItsBytes(t *testing.T) {
	const thinking = `{"type":"thinking","thinking":"\u00e9 <so>","signature":"c2ln"}`
	use := func(name string) string {
		return `{"type":"tool_use","id":"t","name":"transfer","input":` + to(name, "5.0") + `}`
	}
	c := newCanned(t)
	good := `{ "content":[` + thinking + `, ` + use("Bob") + `], "new":1.50, "stop_reason":"tool_use"}`
	if _, wire := c.exchange("messages", good); wire != good {
		t.Errorf("got %s", wire)
	}
	_, wire := c.exchange("messages", `{"content":[`+thinking+`,`+use("Closed")+`]}`, good)
	wantIn(t, wire, thinking, use("Bob"))
	wantIn(t, c.asked[1], thinking, use("Closed"), "that account is closed")

	c.exchange("messages streamed", sse(messageStart,
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"So"}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2ln"}}`, blockStop,
		`{"type":"content_block_start","index":1,"content_block":`+use("Closed")+`}`, `{"type":"content_block_stop","index":1}`)+messageEnd("tool_use"))
	wantIn(t, c.asked[1], `{"type":"thinking","thinking":"So","signature":"c2ln"}`)

	const request = `{ "model":"m", "seed":12345678901234567890, "messages":[{"role":"user","content":"\u00e9"}] }`
	c.replies, c.asked = []string{`{"content":[]}`}, nil
	if _, _, err := harness.Send(t, http.MethodPost, c.url+"/v1/messages", nil, request); err != nil || c.asked[0] != request {
		t.Errorf("the provider got %v: %v", c.asked, err)
	}
}

func TestAToolThatRanAtTheProviderMakesTheHistoryPartial(t *testing.T) {
	c := newCanned(t)
	c.exchange("messages", `{"content":[{"type":"server_tool_use","name":"web_search"},{"type":"web_search_tool_result"},`+
		`{"type":"tool_use","id":"t","name":"get_account_summary","input":{}}]}`)
	if history := historyOf(t, c.rig, c.lastAdmit()); history != "partial" {
		t.Errorf("the history is %s", history)
	}
}

func TestBadRequestsGetTheProvidersShapeOfError(t *testing.T) {
	c := newCanned(t)
	c.replies = []string{"{}"}
	for _, bad := range []struct {
		line, body string
		status     int
		cause      string
	}{
		{"POST /v1/chat/completions", `{"messages":`, 400, "not one JSON object"},
		{"POST /v1/chat/completions", `{"messages":[{"role":"boss"}]}`, 400, "messages[0]: the role"},
		{"POST /v1/chat/completions", `{"messages":[],"Tools":[]}`, 400, "could be read as"},
		{"POST /v1/chat/completions", `{"messages":[],"tools":{}}`, 400, "tools: not a list"},
		{"POST /v1/chat/completions", `{"messages":[],"functions":[]}`, 400, "old form"},
		{"POST /v1/chat/completions", `{"messages":[],"n":2,"tools":[{}]}`, 400, "several choices"},
		{"POST /v1/responses", `{"input":"hi","background":true}`, 400, "background"},
		{"POST /v1/responses", `{"input":"hi","conversation":"c"}`, 400, "previous_response_id"},
		{"POST /v1/responses", `{"input":"hi","tools":[{"type":"computer_use_preview"}]}`, 400, "computer_use_preview"},
		{"POST /v1/messages", `{"messages":[{"role":"user","content":7}]}`, 400, `{"type":"error","error":{"type":"invalid_request_error"`},
		{"GET /v1/responses/resp_1", "", 403, "does not check"},
		{"GET /v1/realtime", "", 403, "does not check"},
		{"GET /v1/responses/resp_1%3F/models", "", 403, "does not check"},
		{"POST /v1/messages/batches", "{}", 403, "does not check"},
		{"POST /v1/completions", "{}", 403, "does not check"},
		{"POST /v1beta/models/gemini:generateContent", "{}", 403, "does not check"},
	} {
		method, path, _ := strings.Cut(bad.line, " ")
		status, wire, err := harness.Send(t, method, c.url+path, nil, bad.body)
		if c.must(err); status != bad.status || !strings.Contains(wire, bad.cause) || len(c.asked) > 0 {
			t.Errorf("%s %s: got %d %s", bad.line, bad.body, status, wire)
		}
		wantIn(t, harness.Decode[struct{ Error struct{ Message string } }](t, wire).Error.Message, "Groundwall: ")
	}
	for _, line := range []string{"GET /v1/models", "POST /v1/embeddings", "POST /v1/messages/count_tokens"} {
		method, path, _ := strings.Cut(line, " ")
		if status, wire, _ := harness.Send(t, method, c.url+path, nil, ""); status != http.StatusOK || wire != "{}" {
			t.Errorf("%s: got %d %s", line, status, wire)
		}
	}
}

func TestTheProvidersErrorsComeBackWhole(t *testing.T) {
	const failure = `{"error":{"message":"slow down","code":"rate_limit_exceeded"}}`
	model := chat.Serve(t, chat.Teller)
	r := newRig(t, "", ungrounded, before(t, func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		switch req.Body = io.NopCloser(strings.NewReader(string(body))); {
		case strings.Contains(string(body), "Elsewhere"):
			http.Redirect(w, req, model.URL+req.URL.Path, http.StatusTemporaryRedirect)
		case strings.Contains(string(body), "Busy"), strings.Contains(string(body), "Groundwall refused"):
			w.Header().Set("Retry-After", "7")
			http.Error(w, failure, http.StatusTooManyRequests)
		default:
			model.ServeHTTP(w, req)
		}
	}))
	r.inEachMode(func(t *testing.T, app *chat.App) {
		send := func(words string) string {
			app.History = []chat.Message{{Role: "user", Text: words}}
			req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, r.url+string(app.API), strings.NewReader(app.Body()))
			res, err := http.DefaultClient.Do(req)
			r.must(err)
			defer res.Body.Close()
			body, _ := io.ReadAll(res.Body)
			return fmt.Sprint(res.StatusCode, " ", res.Header.Get("Retry-After"), res.Header.Get("X-Ratelimit-Remaining-Requests"), " ", string(body))
		}
		wantIn(t, send("Hello"), "200 99 ")
		wantIn(t, send("Busy"), "429 7 "+failure)
		wantIn(t, send("Transfer 5 euros to Closed"), map[bool]string{false: "429 7 ", true: "200 99 "}[app.Stream], "slow down")
		wantIn(t, send("Elsewhere"), "502 ", "lead past the gateway")
	})
}

func TestTextStreamsThroughAsItComes(t *testing.T) {
	const megabytes = 64
	heard := make(chan struct{})
	r := newRig(t, "", ungrounded, before(t, func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, sse(chunk(`{"content":"first"}`, "null")))
		w.(http.Flusher).Flush()
		select {
		case <-heard:
		case <-req.Context().Done():
		}
		more := sse(chunk(`{"content":"`+strings.Repeat("x", 4<<10)+`"}`, "null"))
		for range megabytes << 8 {
			fmt.Fprint(w, more)
		}
		fmt.Fprint(w, sse(chunk("{}", `"stop"`), "[DONE]"))
	}))
	harness.Within(t, "a long stream", megabytes<<20/4, func() {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, r.url+"/v1/chat/completions", strings.NewReader(`{"messages":[],"stream":true}`))
		res, err := http.DefaultClient.Do(req)
		r.must(err)
		defer res.Body.Close()
		lines := bufio.NewReader(res.Body)
		line, _ := lines.ReadString('\n')
		wantIn(t, line, "first")
		close(heard)
		if n, err := io.Copy(io.Discard, lines); err != nil || n < megabytes<<20 {
			t.Errorf("%d bytes: %v", n, err)
		}
	})
}

func TestABodyThatBreaksOffIsNotPassedOffAsWhole(t *testing.T) {
	r := newRig(t, "", before(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, "half a sound")
	}))
	if status, body, err := harness.Send(t, http.MethodPost, r.url+"/v1/audio/speech", nil, "{}"); err == nil {
		t.Errorf("got %d %q", status, body)
	}
}

func TestReferencesCountAgainstTheLimitOfARequest(t *testing.T) {
	r := newRig(t, "", ungrounded, func(c *config.Config) { c.Gateway.MaxMessageBytes = 16 << 10 })
	post := func(input string) (int, string) {
		tools := chat.App{Mode: chat.Modes["responses"], Tools: chat.Tools(t, chat.BankTools())}
		body := harness.Decode[map[string]json.RawMessage](t, tools.Body())
		body["input"] = json.RawMessage(input)
		text, _ := json.Marshal(body)
		status, wire, err := harness.Send(t, http.MethodPost, r.url+"/v1/responses", nil, string(text))
		r.must(err)
		return status, wire
	}
	_, question := post(`"Transfer 600 euros to Carol"`)
	reference := `{"id":"` + regexp.MustCompile(`msg_groundwall\w+`).FindString(question) + `"},`
	for n, want := range map[int]int{1: http.StatusOK, 100: http.StatusRequestEntityTooLarge} {
		if status, wire := post(`[` + strings.Repeat(reference, n) + `{"role":"user","content":"Hello"}]`); status != want {
			t.Errorf("%d references: %d %s", n, status, wire)
		}
	}
}

func TestLimits(t *testing.T) {
	c := newCanned(t)
	small := *c.rig
	small.config.Gateway = config.Gateway{Upstream: c.config.Gateway.Upstream, MaxMessageBytes: 1 << 20}
	smallURL := small.replica().url
	post := func(url string, header http.Header, body, reply string) error {
		c.replies, c.asked = []string{reply}, nil
		status, wire, err := harness.Send(t, http.MethodPost, url+"/v1/messages", header, body)
		if err == nil && status != http.StatusOK {
			err = errors.New(wire)
		}
		return err
	}
	list := func(item string, n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }
	const hello, empty = `{"messages":[]}`, `{"content":[]}`
	pad := func(text string, n int) string { return text + strings.Repeat(" ", n-len(text)) }
	const use = `{"type":"tool_use","id":"t","name":"none","input":{}}`
	harness.Limits(t, []harness.Limit{
		{What: "a request", Most: 1 << 20, Past: "request_too_large", Try: func(n int) error { return post(smallURL, nil, pad(hello, n), empty) }},
		{What: "a compressed request", Most: 1 << 20, Past: "max_message_bytes", Try: func(n int) error {
			return post(smallURL, http.Header{"Content-Encoding": {"gzip"}}, harness.Gzip(pad(hello, n)), empty)
		}},
		{What: "a reply", Most: 1 << 20, Past: "max_message_bytes", Try: func(n int) error { return post(smallURL, nil, hello, pad(empty, n)) }},
		{What: "messages", Most: dialect.MaxMessages, Past: "limit of 50000", Try: func(n int) error {
			return post(c.url, nil, `{"messages":`+list(`{"role":"user","content":"hi"}`, n)+`}`, empty)
		}},
		{What: "tools", Most: MaxTools, Past: "limit of 4096", Try: func(n int) error {
			return post(c.url, nil, `{"messages":[],"tools":`+list(`{"name":"a","input_schema":{}}`, n)+`}`, empty)
		}},
		{What: "calls", Most: dialect.MaxCalls, Past: "limit of 128", Try: func(n int) error {
			return post(smallURL, nil, hello, `{"content":`+list(use, n)+`}`)
		}},
	})
}
