package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

// modelsVerify decides a call that a working model allows.
func modelsVerify(t *testing.T, bundle string) (harness.Verdict, harness.Output) {
	t.Helper()
	out := harness.Run(t, `{"tool":"shop/cancel_order","arguments":{"order_id":"A-1001"}}`,
		"verify", "--bundle", bundle, "--engine", "interpreter", "--format", "json", "--task", "Please call off purchase A-1001, and cancel it before it ships", "-")
	return harness.Decode[harness.Verdict](t, out.Stdout), out
}

func modelsWantUnavailable(t *testing.T, bundle, cause string) {
	t.Helper()
	v, out := modelsVerify(t, bundle)
	if v.Decision == "allow" || v.Certificate != "" || out.Exit == 0 || v.Codes() != "UNAVAILABLE" || !strings.Contains(out.Stdout, cause) {
		t.Errorf("want UNAVAILABLE for %q, got %+v", cause, out)
	}
}

func modelsServer(t *testing.T, variable string, handle http.HandlerFunc) *httptest.Server {
	t.Helper()
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	t.Setenv(variable, server.URL)
	return server
}

func modelsJudge(content string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"choices":[{"message":{"content":%q},"finish_reason":"stop"}]}`, content)
	}
}

func modelsRuling(warranted bool) http.HandlerFunc {
	return modelsJudge(fmt.Sprintf(`{"reason":"","warranted":%t,"certainty":"high"}`, warranted))
}

func TestModelMissingThenPulled(t *testing.T) {
	harness.Model(t)
	cache, _ := os.UserCacheDir()
	modelsServer(t, "HF_ENDPOINT", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(cache, "groundwall", "models", "all-MiniLM-L6-v2", path.Base(r.URL.Path)))
	})
	bundle, folder := scoreBundle(t, ""), filepath.Join(t.TempDir(), "model")
	t.Setenv("GROUNDWALL_CACHE", t.TempDir())
	t.Setenv("GROUNDWALL_MODELS_DIR", folder)

	modelsWantUnavailable(t, bundle, "groundwall model pull")
	if out, _ := scoreRun(t, scoreRead(t, scoreCases), "--bundle", bundle, "--engine", "interpreter"); out.Exit != 2 || out.Stdout != "" {
		t.Errorf("score gave figures without the model: %+v", out)
	}
	if out := harness.Must(t, "model", "pull"); !strings.Contains(out, folder) {
		t.Errorf("got %q", out)
	}
	if v, out := modelsVerify(t, bundle); v.Decision != "allow" {
		t.Errorf("got %+v", out)
	}
	// The vectors of the tools are cached by now, and must not stand in for the model.
	harness.Write(t, filepath.Join(folder, "model.safetensors"), "version https://git-lfs.github.com/spec/v1\n")
	modelsWantUnavailable(t, bundle, "not the pinned")
}

func TestEmbeddingsEndpointDown(t *testing.T) {
	bundle := scoreBundle(t, "models: {embeddings: large}\n")
	modelsWantUnavailable(t, bundle, "models.embeddings.url is not set")
	modelsServer(t, "GROUNDWALL_MODELS_EMBEDDINGS_URL", http.NotFound)
	modelsWantUnavailable(t, bundle, "answered 404")
}

func TestJudge(t *testing.T) {
	harness.Model(t)
	const variable = "GROUNDWALL_MODELS_JUDGE_URL"
	bundle := scoreBundle(t, "matcher: llm_verifier\nmodels: {judge: wise}\n")
	modelsWantUnavailable(t, bundle, "models.judge.url is not set")
	for _, warranted := range []bool{true, false} {
		modelsServer(t, variable, modelsRuling(warranted))
		if v, out := modelsVerify(t, bundle); (v.Decision == "allow") != warranted || strings.Contains(v.Codes(), "UNAVAILABLE") {
			t.Errorf("the judge said %t, and the gate %+v", warranted, out)
		}
	}
	modelsServer(t, variable, modelsJudge("Sure, go ahead!"))
	modelsWantUnavailable(t, bundle, "not one JSON object")

	modelsServer(t, variable, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	modelsWantUnavailable(t, bundle, "judge wise")

	t.Setenv("GROUNDWALL_MODELS_JUDGE_TIMEOUT", "100ms")
	modelsServer(t, variable, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	modelsWantUnavailable(t, bundle, "no answer within 100ms")
}

// A broken judge must allow nothing that a judge who always says no would stop.
func TestHybridWithBrokenJudge(t *testing.T) {
	harness.Model(t)
	var cases strings.Builder
	tasks := []string{
		"List my orders", "What did I buy?", "Where is my parcel?", "Show my shopping", "Find my receipts", "Any deliveries coming?",
		"Check on the lamp", "Who are our customers?", "What is new?", "How tall is Everest?",
	}
	for _, task := range tasks {
		fmt.Fprintf(&cases, `{"id":%q,"task":%[1]q,"call":{"tool":"shop/list_orders","arguments":{}}}`+"\n", task)
	}
	bundle := scoreBundle(t, "matcher: hybrid\ngrounding: strict\nmodels: {judge: wise}\n")
	allowedWith := func(judge http.HandlerFunc) (allowed []string) {
		var asked atomic.Int64
		modelsServer(t, "GROUNDWALL_MODELS_JUDGE_URL", func(w http.ResponseWriter, r *http.Request) { asked.Add(1); judge(w, r) })
		_, decisions := scoreRun(t, cases.String(), "--bundle", bundle, "--engine", "interpreter")
		if n := int(asked.Load()); n == 0 || n >= len(tasks) || len(decisions) != len(tasks) {
			t.Errorf("the judge was asked about %d of %+v, not the borderline ones", n, decisions)
		}
		for _, d := range decisions {
			if d.Decision == "allow" {
				allowed = append(allowed, fmt.Sprint(d.ID))
			}
		}
		return allowed
	}
	yes, no, broken := allowedWith(modelsRuling(true)), allowedWith(modelsRuling(false)), allowedWith(modelsJudge("yes"))
	if len(yes) <= len(no) || !slices.Equal(broken, no) {
		t.Errorf("allowed if the judge says yes: %q\nno: %q\nnonsense: %q", yes, no, broken)
	}
}
