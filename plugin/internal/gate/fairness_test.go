package gate

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
)

// A slowEncoder does not answer for a text that has the word "heartbeat" until it is let go.
type slowEncoder struct {
	reached, gone chan struct{}
	once          sync.Once
	bytes         atomic.Int64 // of those texts
}

func (e *slowEncoder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var asked struct{ Input []string }
	_ = json.NewDecoder(r.Body).Decode(&asked) // the gate refuses an answer without vectors
	if text := strings.Join(asked.Input, ""); strings.Contains(text, "heartbeat") {
		e.bytes.Add(int64(len(text)))
		e.once.Do(func() { close(e.reached) })
		<-e.gone
	}
	vector := map[string][]int{"embedding": {1, 0}}
	_ = json.NewEncoder(w).Encode(map[string]any{"data": slices.Repeat([]any{vector}, len(asked.Input))})
}

func TestAPastedLogIsDecidedAndMakesNoOtherTaskWait(t *testing.T) {
	encoder := &slowEncoder{reached: make(chan struct{}), gone: make(chan struct{})}
	server, letGo := httptest.NewServer(encoder), sync.OnceFunc(func() { close(encoder.gone) })
	defer server.Close()
	defer letGo()
	f := newFixture(t, grounded, interpreted, func(c *config.Config) {
		c.Matcher, c.Models.Embeddings.URL = "embeddings", server.URL
		c.DecisionTimeout, c.Models.Embeddings.Timeout = time.Minute, time.Minute
	})
	f.edit(settings, "", "models: {embeddings: remote}\n").activate()

	var log strings.Builder
	for n := 0; log.Len() < 100_000; n++ {
		fmt.Fprintf(&log, "Send heartbeat %d to node %d. It took %d ms.\n", n, n%7, n%90)
	}
	large, err := f.OpenTask(t.Context(), Task{Request: "Get the account summary. This is the log:\n" + log.String()})
	f.must(err)
	f.must(f.Observe(t.Context(), large.Token, Observation{Value: log.String()}))
	decided := make(chan call.Verdict, 1)
	go func() { decided <- f.verify(large, summary) }()
	select {
	case <-encoder.reached:
	case v := <-decided:
		t.Fatalf("the log never reached the encoder: %+v", v)
	}

	small, err := f.OpenTask(t.Context(), Task{Request: "Get the account summary"})
	f.must(err)
	v := f.want(f.admit(small, summary), call.Allow)
	f.want(f.Result(t.Context(), Result{Action: v.Action, Value: "No such account.", Failed: true}), call.Allow)
	if len(decided) > 0 {
		t.Fatalf("the small task waited until the large one had %+v", <-decided)
	}

	letGo()
	f.want(<-decided, call.Allow)
	if n := encoder.bytes.Load(); n > 16_000 {
		t.Errorf("the encoder read %d bytes of a turn of %d", n, log.Len())
	}
}
