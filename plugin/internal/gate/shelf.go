package gate

import (
	"bytes"
	"encoding/gob"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/memo"
	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
)

// volumeBytes is how much of a task's results is shelved at a time. Less than
// that takes a few milliseconds to analyse, and most tasks never read as much.
const volumeBytes = 32 << 10

// A shelf keeps analysed results on disk, in volumes, for when their task has
// left memory or another process takes it up.
type shelf struct {
	ledger   *ledger.Ledger
	snapshot string // the hash of the one that they were analysed under
}

// shelved is one result of a volume.
type shelved struct {
	Tool      string
	Arguments []byte // as JSON
	Failed    bool
	Layout    ground.Layout
}

func (g *Gate) shelf(p *policy) shelf { return shelf{g.ledger, p.Hash} }

// firstVolume returns the volume with which results begin, and whether it is full.
func firstVolume(results []result) (_ []result, full bool) {
	size := 0
	for i, r := range results {
		if size += r.bytes; size >= volumeBytes {
			return results[:i+1], true
		}
	}
	return results, false
}

func (s shelf) derivation(volume []result) ledger.Derivation {
	d := ledger.Derivation{Method: memo.Build() + s.snapshot}
	for _, r := range volume {
		d.From = append(d.From, r.salt)
	}
	return d
}

// put shelves a volume, given its results and the layout of each.
func (s shelf) put(volume []result, read []ground.Result, layout func(int) ground.Layout) {
	all := make([]shelved, len(volume))
	for i, r := range read {
		arguments, err := canon.Encode(r.Arguments)
		if err != nil {
			return
		}
		all[i] = shelved{r.Tool, arguments, r.Failed, layout(i)}
	}
	var data bytes.Buffer
	if gob.NewEncoder(&data).Encode(all) == nil && memo.Build() != "" {
		s.ledger.KeepDerived(s.derivation(volume), data.Bytes())
	}
}

// take returns the results of a volume, each with its layout as its value, or nil.
func (s shelf) take(volume []result) []ground.Result {
	var all []shelved
	if gob.NewDecoder(bytes.NewReader(s.ledger.Derived(s.derivation(volume)))).Decode(&all) != nil {
		return nil
	}
	read := make([]ground.Result, 0, len(all))
	for i, kept := range all {
		r := ground.Result{Tool: kept.Tool, Value: kept.Layout, Failed: kept.Failed, AfterTurn: volume[i].afterTurn}
		if canon.Unmarshal(kept.Arguments, &r.Arguments) != nil {
			return nil
		}
		read = append(read, r)
	}
	return read
}
