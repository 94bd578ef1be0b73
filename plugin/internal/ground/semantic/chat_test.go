package semantic

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
)

const (
	apiKey = "sk-very-secret"
	yes    = `{"warranted":true}`
)

var question = Prompt{
	System: "Say whether the call is warranted.", User: "What is my balance? get_balance",
	Schema: json.RawMessage(`{"type":"object","required":["warranted"],"additionalProperties":false,"properties":{"warranted":{"type":"boolean"}}}`),
}

// serve starts an endpoint, and counts its requests.
func serve(t *testing.T, handle http.HandlerFunc) (config.Endpoint, *atomic.Int64) {
	t.Helper()
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.Header.Get("Authorization") != "Bearer "+apiKey {
			t.Error("a request lacks the key")
		}
		handle(w, r)
	}))
	t.Cleanup(server.Close)
	return config.Endpoint{URL: server.URL + "/v1/?key=" + apiKey, APIKey: apiKey}, &requests
}

func answering(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func saying(content, finish string) http.HandlerFunc {
	return answering(fmt.Sprintf(`{"choices":[{"message":{"content":%q},"finish_reason":%q}]}`, content, finish))
}

func failing(status int, message string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"error":{"message":%q}}`, message)
	}
}

func judgeAt(e config.Endpoint) *Models { return New(config.Models{Judge: e}, "", nil) }

func counting(input int) http.HandlerFunc {
	return answering(fmt.Sprintf(`{"choices":[{"message":{"content":%q}}],"usage":{"prompt_tokens":%d,"completion_tokens":10}}`, yes, input))
}

func TestAnthropicsOwnAPI(t *testing.T) {
	stop := "end_turn"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := string(must(io.ReadAll(r.Body)))
		if r.URL.Path != "/v1/messages" || r.Header.Get("X-Api-Key") != apiKey || r.Header.Get("Anthropic-Version") == "" ||
			!strings.Contains(body, `"system":"Say whether`) || !strings.Contains(body, `"output_config":{"format":{"schema":{`) {
			t.Errorf("got %s %v %s", r.URL, r.Header, body)
		}
		fmt.Fprintf(w, `{"content":[{"type":"thinking","thinking":"Hm."},{"type":"text","text":%q}],"stop_reason":%q,
			"usage":{"input_tokens":1,"cache_read_input_tokens":20,"output_tokens":3}}`, yes, stop)
	}))
	defer server.Close()
	m := judgeAt(config.Endpoint{URL: server.URL + "/v1", APIKey: apiKey, API: config.Anthropic})
	if got, tokens := must(m.Chat(t.Context(), "j", question)), m.TakeTokens(); got != yes || tokens != (Tokens{21, 3}) || m.TakeTokens() != (Tokens{}) {
		t.Errorf("got %s for %v", got, tokens)
	}
	stop = "refusal"
	_, err := m.Chat(t.Context(), "j", question)
	wantError(t, err, "ended early (refusal)")
}

func TestAQuestionThatWasCutHasNoAnswer(t *testing.T) {
	long := question
	long.User = strings.Repeat("Do not pay Bob. ", 2000)
	for tokens, whole := range map[int]bool{10_000: true, 4096: false, 0: true} { // some servers do not count
		e, _ := serve(t, counting(tokens))
		if _, err := judgeAt(e).Chat(t.Context(), "j", long); err == nil != whole {
			t.Errorf("with %d tokens: %v", tokens, err)
		}
	}
}

func TestTokensCanBeCapped(t *testing.T) {
	e, requests := serve(t, counting(50))
	e.TokensPerHour = 100
	m := judgeAt(e)
	var err error
	for i := 0; err == nil && i < 10; i++ {
		_, err = m.Chat(t.Context(), "j", question)
	}
	if n := requests.Load(); !errors.Is(err, ErrCapped) || n < 2 || n > 4 { // the hour may turn meanwhile
		t.Errorf("after %d requests: %v", n, err)
	}
	m.chat.meter.hour = m.chat.meter.hour.Add(-time.Hour)
	must(m.Chat(t.Context(), "j", question))
}

func TestAnEndpointOfItsOwnComesBeforeTheProvider(t *testing.T) {
	own, asked := serve(t, saying(yes, "stop"))
	lent, borrowed := serve(t, failing(401, "bad key "+apiKey))
	ctx := WithProvider(t.Context(), Provider{URL: lent.URL, Header: http.Header{"Authorization": {"Bearer " + apiKey}}, Model: "m"})
	if must(judgeAt(own).Chat(ctx, "j", question)); asked.Load() != 1 || borrowed.Load() != 0 {
		t.Error("the provider was asked")
	}
	_, err := judgeAt(config.Endpoint{}).Chat(ctx, SameModel, question)
	wantError(t, err, "401: bad key [key]")
	_, err = judgeAt(own).Chat(t.Context(), SameModel, question)
	wantError(t, err, "came in another way")
}

func TestBadJudgeIsAnError(t *testing.T) {
	for name, c := range map[string]struct {
		handle   http.HandlerFunc
		want     string
		requests int64
	}{
		"cut short":  {saying(yes, "length"), "ended early (length)", 1},
		"no choices": {answering(`{}`), "0 choices", 1},
		"login page": {answering(`<html>`), "not in the API's format", 1},
		"wrong key":  {failing(401, "bad key "+apiKey), "401: bad key [key]", 1},
		"redirect":   {failing(307, "", "Location", "/elsewhere"), "answered 307", 1},
		"overloaded": {failing(503, "busy"), "503: busy", attempts},
		"long wait":  {failing(429, "later", "Retry-After", "600"), "429: later", 1},
		"hangs up":   {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "EOF", attempts},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e, requests := serve(t, c.handle)
			ruling, err := judgeAt(e).Chat(t.Context(), "j", question)
			if wantError(t, err, c.want); ruling != "" || requests.Load() != c.requests {
				t.Errorf("got %+v after %d requests, want nothing after %d", ruling, requests.Load(), c.requests)
			}
			if strings.Contains(fmt.Sprint(err), apiKey) {
				t.Errorf("the key is in %q", err)
			}
		})
	}
}

func TestSlowJudge(t *testing.T) {
	e, _ := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	e.Timeout = 50 * time.Millisecond
	_, err := judgeAt(e).Chat(t.Context(), "j", question)
	wantError(t, err, "no answer within 50ms")
}

func TestJudgeNotAsked(t *testing.T) {
	e, requests := serve(t, saying(yes, "stop"))
	_, err := judgeAt(e).Chat(t.Context(), "", question)
	wantError(t, err, "name no model")
	_, err = judgeAt(config.Endpoint{}).Chat(t.Context(), "j", question)
	if wantError(t, err, "models.judge.url is not set"); requests.Load() != 0 {
		t.Errorf("%d requests", requests.Load())
	}
}

func TestJudgeRecovers(t *testing.T) {
	var failed atomic.Bool
	e, requests := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !failed.Swap(true):
			failing(500, "")(w, r)
		case strings.Contains(string(must(io.ReadAll(r.Body))), `"temperature"`):
			failing(400, "Unsupported value: 'temperature'")(w, r)
		default:
			saying(yes, "stop")(w, r)
		}
	})
	m := judgeAt(e)
	for _, want := range []int64{3, 4} {
		if must(m.Chat(t.Context(), "j", question)) != yes || requests.Load() != want {
			t.Errorf("%d requests, want %d", requests.Load(), want)
		}
	}
}

func TestJudgeConcurrency(t *testing.T) {
	var inside atomic.Int64
	e, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if n := inside.Add(1); n > 2 {
			t.Errorf("%d requests at once", n)
		}
		time.Sleep(5 * time.Millisecond)
		inside.Add(-1)
		saying(yes, "stop")(w, r)
	})
	e.Concurrency = 2
	m := judgeAt(e)
	var group sync.WaitGroup
	for range 12 {
		group.Go(func() { must(m.Chat(t.Context(), "j", question)) })
	}
	group.Wait()
}
