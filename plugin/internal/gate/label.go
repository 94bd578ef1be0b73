package gate

import (
	"context"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// labelsAtOnce is how many calls one entry labels.
const labelsAtOnce = 4096

// Label records all of a person's label, or none of it.
func (g *Gate) Label(ctx context.Context, label record.Label, by string) error {
	if err := checkText("name", by, maxPrincipalBytes); err != nil || len(label.Authorities) == 0 {
		return err
	}
	var entries []entry
	for label.Authorities = range slices.Chunk(label.Authorities, labelsAtOnce) {
		entries = append(entries, entry{ledger.Draft{Kind: record.KindLabel, Body: label}, record.ApprovalText{Approver: by}})
	}
	_, err := g.append(ctx, nil, nil, entries...)
	return err
}
