package gate

import (
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

func TestShadowModeEndsWithItsSnapshot(t *testing.T) {
	f := newFixture(t, interpreted)
	f.edit(settings, "", "shadow: true").activate()
	f.want(f.admit(Opened{}, transfer(9000)), call.Allow, call.Budget, call.Precondition)

	// A newer replica activates a snapshot that this gate cannot load.
	stored, bundle := []byte(`{"version":99}`), f.policy.Load().Bundle
	_, err := f.append(t.Context(), nil, nil, entry{Draft: ledger.Draft{
		Kind: record.KindSnapshot, Streams: []string{record.SnapshotStream(bundle)},
		Body: record.Snapshot{Bundle: bundle, Hash: canon.Sum(stored)}, Private: stored,
	}})
	f.must(err)
	f.want(f.admit(Opened{}, transfer(9000)), call.Deny, call.Unavailable)
}

func TestANameDoesNotSlipIntoShadowMode(t *testing.T) {
	f := newFixture(t, interpreted)
	f.edit("groundwall/pins/other/data.json", "", `{"version":1,"tools":{"transfer":{"definition":{"name":"transfer"}}}}`)
	f.edit(bankingReview, "", "shadow: false").edit(settings, "", "shadow: true").activate()
	f.want(f.admit(Opened{}, `{"tool":"transfer"}`), call.Deny, call.BadCall)
	f.want(f.admit(Opened{}, `{"tool":"mcp__banking__unpinned"}`), call.Deny, call.UnknownTool)
	f.want(f.admit(Opened{}, `{"tool":"mcp__other__unpinned"}`), call.Allow, call.UnknownTool)

	f.edit(bankingReview, "", "shadow: true").edit(settings, "", "shadow: false").activate()
	f.want(f.admit(Opened{}, `{"tool":"banking"}`), call.Deny, call.UnknownTool)
	f.want(f.admit(Opened{}, `{"tool":"mcp__banking__unpinned"}`), call.Allow, call.UnknownTool)
}
