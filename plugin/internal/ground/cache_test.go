package ground

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/ground/judge"
	"github.com/groundwall/groundwall/plugin/internal/ground/provenance"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
)

var shop = []any{
	definition("shop/refund_order", "Refund an order.", "order_id"),
	definition("shop/track_parcel", "Show where a parcel is.", "order_id"),
}

func TestATasksWordsAreEncodedOnce(t *testing.T) {
	models := testModels(t)
	ix := index(t, models, shop...)
	must(t, ix.Prepare(t.Context(), ""))
	tools := models.Encoded()
	ask := func(r *Reader, name, arguments string, turns ...string) Facts {
		c := callOf(t, ix, name, arguments, turns...)
		c.Matcher = Embeddings
		f, err := r.Facts(t.Context(), c)
		if err != nil {
			t.Error(err)
		}
		return f
	}

	const task = "Refund order A-1"
	r := ix.NewReader()
	must(t, r.Read(t.Context(), Story{Turns: []Turn{{Text: task}}}, Lexical))
	ask(r, "refund_order", `{"order_id": "A-1"}`, task)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { ask(ix.NewReader(), "refund_order", `{"order_id": "A-1"}`, task) })
	}
	group.Wait()
	ask(r, "track_parcel", `{}`, task)
	other := ask(r, "refund_order", `{"order_id": "B-2"}`, task)
	if n := models.Encoded() - tools; n != 1 {
		t.Errorf("%d texts were encoded for one sentence", n)
	}
	if len(other.Values) != 1 || other.Values[0].Source != provenance.Nowhere {
		t.Errorf("the cache answered for other arguments: %+v", other.Values)
	}
	ask(r, "track_parcel", `{}`, task, "Where is my delivery?")
	if n := models.Encoded() - tools; n != 2 {
		t.Errorf("%d texts were encoded for two turns", n)
	}
	long := ask(r, "track_parcel", `{}`, task, "Where is my delivery?", "My lamp is late. Track the parcel.", "Yes, please")
	if n := models.Encoded() - tools - 2; n != 2 || long.For.Score < 0.5 {
		t.Errorf("%d texts were encoded for two more sentences and a yes, and the tool scores %v", n, long.For.Score)
	}
}

func TestALongTaskIsReadToItsEnd(t *testing.T) {
	ix := index(t, testModels(t), shop...)
	chatter := strings.Repeat("The weather was mild all week and we walked a lot. ", 100)
	fit := func(task string) float64 {
		c := callOf(t, ix, "track_parcel", `{}`, task)
		c.Matcher = Embeddings
		return factsOf(t, ix, c).For.Score
	}
	if with, without := fit(chatter+"Has my package been delivered yet?"), fit(chatter); with < without+0.1 {
		t.Errorf("the score is %v with the last sentence, and %v without", with, without)
	}
}

func TestARulingServesOnlyTheSameCall(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 {
			http.Error(w, "no such model", http.StatusNotFound)
			return
		}
		fmt.Fprintf(w, `{"choices":[{"message":{"content":%q},"finish_reason":"stop"}]}`, `{"reason":"","warranted":true,"certainty":"high"}`)
	}))
	defer server.Close()
	cfg := config.Default().Models
	cfg.Judge.URL = server.URL
	ix := index(t, semantic.New(cfg, "", nil), shop...)
	ix.judge = judge.New(ix.models, "judge")

	for i, c := range []struct {
		arguments string
		requests  int32
	}{{`{"order_id": 1}`, 1}, {`{"order_id": 1}`, 2}, {`{"order_id": 1}`, 2}, {`{"order_id": 2}`, 3}} {
		_, err := ix.NewReader().Judge(t.Context(), callOf(t, ix, "refund_order", c.arguments, "Refund order 1"))
		if failed := err != nil; failed != (i == 0) || requests.Load() != c.requests {
			t.Errorf("call %d: %d requests, want %d: %v", i, requests.Load(), c.requests, err)
		}
	}
}
