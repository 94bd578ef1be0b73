package semantic

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
)

func TestEndpointVectorsFindTheirTexts(t *testing.T) {
	e, requests := serve(t, func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Model string
			Input []string
		}
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || request.Model != "big" || r.URL.Path != "/v1/embeddings" {
			t.Errorf("%s: %+v, %v", r.URL, request, err)
		}
		var data []any
		for i, text := range slices.Backward(request.Input) {
			data = append(data, map[string]any{"index": i, "embedding": []int{must(strconv.Atoi(text)), 1}})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
	})
	var texts []string
	for i := range 70 {
		texts = append(texts, strconv.Itoa(i))
	}
	for i, v := range must(New(config.Models{Embeddings: e}, "", nil).Embed(t.Context(), "big", texts)) {
		if fmt.Sprintf("%.0f %.4f", v[0]/v[1], v[0]*v[0]+v[1]*v[1]) != texts[i]+" 1.0000" {
			t.Errorf("text %d got %v", i, v)
		}
	}
	if requests.Load() != 3 {
		t.Errorf("%d requests, want 3", requests.Load())
	}
}

func TestEndpointNonsense(t *testing.T) {
	for answer, want := range map[string]string{
		`<html>`:                       "not in the API's format",
		`{"data":[{"embedding":[1]}]}`: "1 vectors for 2 texts",
		`{"data":[{"embedding":[1]},{"embedding":[0]}]}`:                     "zero vector",
		`{"data":[{"embedding":[1]},{}]}`:                                    "zero vector",
		`{"data":[{"embedding":[1]},{"embedding":[1e99]}]}`:                  "not in the API's format",
		`{"data":[{"embedding":[1]},{"embedding":[1,2]}]}`:                   "both 1 and 2 dimensions",
		`{"data":[{"index":0,"embedding":[1]},{"index":0,"embedding":[1]}]}`: "repeated index 0",
		`{"data":[{"index":0,"embedding":[1]},{"index":2,"embedding":[1]}]}`: "index 2",
	} {
		e, _ := serve(t, answering(answer))
		cache := t.TempDir()
		_, err := New(config.Models{Embeddings: e}, cache, nil).EmbedTools(t.Context(), "big", []string{"a", "b"})
		if wantError(t, err, want); len(filesIn(t, cache)) > 0 {
			t.Errorf("%s was cached", answer)
		}
	}
}

func TestModelChangedBehindItsName(t *testing.T) {
	answer := `{"data":[{"embedding":[1,0]}]}`
	e, _ := serve(t, func(w http.ResponseWriter, r *http.Request) { answering(answer)(w, r) })
	cache := t.TempDir()
	must(New(config.Models{Embeddings: e}, cache, nil).EmbedTools(t.Context(), "big", []string{"tool"}))

	answer = `{"data":[{"embedding":[1,0,0]}]}`
	m := New(config.Models{Embeddings: e}, cache, nil)
	must(m.Embed(t.Context(), "big", []string{"task"}))
	_, err := m.EmbedTools(t.Context(), "big", []string{"tool"})
	wantError(t, err, "both 3 and 2 dimensions")
}
