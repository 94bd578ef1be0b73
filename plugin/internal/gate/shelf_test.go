package gate

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/ground"
)

func TestAnotherProcessTakesATaskUpFromTheShelf(t *testing.T) {
	f := newFixture(t, grounded, interpreted)
	task, err := f.OpenTask(t.Context(), Task{Request: "Email my statement to my accountant"})
	f.must(err)
	contacts := []any{map[string]any{"role": "accountant", "email": "bob@example.com"}}
	for i := range 1000 {
		contacts = append(contacts, map[string]any{"role": "plumber", "email": fmt.Sprintf("p%d@example.com", i)})
	}
	filler := strings.Repeat("Nothing else is known. ", 1000)
	for _, value := range []any{"Contacts follow.", contacts, filler, filler + "Really.", "The end."} {
		f.must(f.Observe(t.Context(), task.Token, Observation{Source: "contacts", Value: value}))
	}
	r := request(task, email)
	r.Explain = true
	evidence := func(g *fixture) []byte { return f.encode(g.Verify(t.Context(), r).Evidence) }
	want := evidence(f)
	files, err := filepath.Glob(filepath.Join(f.config.State, "derived", "*", "*"))
	if f.must(err); len(files) != 2 {
		t.Fatalf("two volumes are full, and the shelf has %s", files)
	}
	if got := evidence(f.twin()); !bytes.Equal(got, want) {
		t.Errorf("from the shelf it has %s, want %s", got, want)
	}

	// With the last volume in the first one's place, only a gate that reads the shelf misses the accountant.
	s, results := f.shelf(f.policy.Load()), f.history(task).results
	other := s.take(results[2:4])
	s.put(results[:2], other, func(i int) ground.Layout { layout, _ := other[i].Value.(ground.Layout); return layout })
	if bytes.Equal(evidence(f.twin()), want) {
		t.Error("the results were analysed again")
	}

	for _, file := range files {
		f.must(os.Truncate(file, 100))
	}
	if got := evidence(f.twin()); !bytes.Equal(got, want) {
		t.Errorf("with a damaged shelf it has %s, want %s", got, want)
	}
	if s.take(results[:2]) == nil {
		t.Error("the shelf was not mended")
	}
	if s.snapshot = "another"; s.take(results[:2]) != nil {
		t.Error("another snapshot has the same shelf")
	}
}
