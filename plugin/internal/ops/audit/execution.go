package audit

import (
	"errors"
	"fmt"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// layerNames are the layers of an execution hash, in their order.
var layerNames = []string{"registry", "request", "morphisms", "plans", "artifacts", "score", "selection", "data"}

// Execution is the hash of one task's run. It has no ids, times or salts, so
// equal runs have equal hashes, in any ledger.
type Execution struct {
	Task   string  `json:"task"`
	Hash   string  `json:"hash"`
	Layers []Layer `json:"layers"`
}

// Layer is one aspect of a run.
type Layer struct {
	Name string `json:"name"`
	Hash string `json:"hash"`

	steps []step
}

type step struct {
	entry int64
	hash  string
}

// Hash returns the execution hash of a task.
func Hash(log Log, task string) (*Execution, error) {
	steps := map[string][]step{}
	registries := map[string]string{} // by snapshot
	var registry string
	err := scan(log, func(e *Event) (err error) {
		add := func(layer string, v ...any) {
			text, failed := canon.Encode(v)
			steps[layer], err = append(steps[layer], step{e.Entry, canon.Sum(text)}), errors.Join(err, failed)
		}
		switch {
		case e.Kind == record.KindSnapshot:
			registries[e.Snapshot] = e.Policy.Registry
		case e.Task != task:
		case e.Erased:
			return fmt.Errorf("entry %d of task %s was erased, so its run cannot be hashed", e.Entry, task)
		case e.Kind == record.KindTask:
			if e.Turn.Salt != "" {
				add("data", e.Principal, e.Turn.Attributes, e.Turn.AllowedTools)
			}
			add("request", e.Request, e.Turn.Selected)
		case e.Kind == record.KindAction:
			add("morphisms", e.Authority.BehaviorHash)
			add("plans", e.Tool, e.Arguments)
		case e.Kind == record.KindResult:
			add("artifacts", e.Tool, e.Result, e.Failed)
			add("selection", e.Tool, e.Decision, e.Codes)
		case e.Kind == record.KindAuthority && (e.Authority.Replaces == 0 || e.Decision != call.Allow):
			if now := registries[e.Snapshot]; now != registry {
				registry = now
				add("registry", now)
			}
			add("score", e.Evidence.Mode, e.Evidence.Confidence, e.Evidence.Trace)
			add("selection", e.Tool, e.Decision, e.Codes)
		}
		return err
	}, task, `"kind":"snapshot"`)
	if err != nil {
		return nil, err
	}
	if len(steps) == 0 {
		return nil, fmt.Errorf("the log has no task %.64q", task)
	}

	x := &Execution{Task: task}
	var all []byte
	for _, name := range layerNames {
		text := []byte(name + "\n")
		for _, s := range steps[name] {
			text = append(text, s.hash+"\n"...)
		}
		x.Layers = append(x.Layers, Layer{name, canon.Sum(text), steps[name]})
		all = append(all, canon.Sum(text)+"\n"...)
	}
	x.Hash = canon.Sum(all)
	return x, nil
}

// Parting is where two runs first differ.
type Parting struct {
	Layer string `json:"layer"`
	// Step counts from 1 within the layer.
	Step int `json:"step"`
	// Entries has that step's entry in each run, or -1 if the run has no such step.
	Entries [2]int64 `json:"entries"`
}

// Diff returns the first layer in which two runs part, or nil if they do not.
func Diff(a, b *Execution) *Parting {
	at := func(l Layer, i int) step {
		if i < len(l.steps) {
			return l.steps[i]
		}
		return step{entry: -1}
	}
	for i, ours := range a.Layers {
		for n := range max(len(ours.steps), len(b.Layers[i].steps)) {
			if x, y := at(ours, n), at(b.Layers[i], n); x.hash != y.hash {
				return &Parting{ours.Name, n + 1, [2]int64{x.entry, y.entry}}
			}
		}
	}
	return nil
}
