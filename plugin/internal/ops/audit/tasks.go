package audit

import (
	"context"
	"errors"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// taskIndex gives the histories of the tasks in a log, as far as it has been
// scanned. An export or an archive has no index of its own. It is a gate.Entries.
type taskIndex struct {
	log     Log
	streams map[string][]int64
}

func (x *taskIndex) add(e *Event) {
	name := record.TaskStream(e.Task)
	switch {
	case e.Task == "":
	case e.Kind == record.KindAction:
		name = record.ActionsStream(e.Task)
		fallthrough
	case e.Kind == record.KindTask, e.Kind == record.KindResult, e.Kind == record.KindRevocation:
		x.streams[name] = append(x.streams[name], e.Entry)
	}
}

// position returns where a task stands.
func (x *taskIndex) position(task string) record.Position {
	last := func(name string) int64 {
		if all := x.streams[name]; len(all) > 0 {
			return all[len(all)-1]
		}
		return ledger.None
	}
	return record.Position{Task: last(record.TaskStream(task)), Actions: last(record.ActionsStream(task))}
}

func (x *taskIndex) Entry(_ context.Context, seq int64) (ledger.Entry, error) {
	e, damage, err := entryAt(x.log, seq)
	return e, errors.Join(damage, err)
}

func (x *taskIndex) Stream(ctx context.Context, name string, after int64) (entries []ledger.Entry, _ error) {
	from, _ := slices.BinarySearch(x.streams[name], after+1)
	for _, seq := range x.streams[name][from:] {
		e, err := x.Entry(ctx, seq)
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}
