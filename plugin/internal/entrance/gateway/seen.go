package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// seenTools names the bookmarks that hold definitions which were not pinned.
const seenTools = "tools"

// keepSeen puts an offer's strange definitions in the ledger, once. It is called
// when the provider has accepted the request, so that a stranger plants none.
func (g *Gateway) keepSeen(ctx context.Context, o *offer) {
	if len(o.strange) == 0 || o.kept.Swap(true) {
		return
	}
	if err := g.gate.Bookmark(ctx, "", []string{seenTools}, o.strange); err != nil {
		o.kept.Store(false)
		g.log.WarnContext(ctx, "the definitions of new tools were not kept", "why", err.Error())
	}
}

// Seen returns, as a list that can be pinned, the latest definition of each
// tool that a gateway on this ledger was offered within age and did not know.
// Those that are of no server yet are given this one.
func Seen(ctx context.Context, g *gate.Gate, age time.Duration, server string) (list []byte, count int, _ error) {
	notes, err := g.Bookmarks(ctx, seenTools, age)
	if err != nil {
		return nil, 0, err
	}
	var tools []map[string]any
	listed := map[string]bool{}
	for _, note := range notes {
		var definitions []map[string]any
		if err := canon.Unmarshal(note, &definitions); err != nil {
			return nil, 0, err
		}
		for _, d := range definitions {
			if d["server"] == nil {
				d["server"] = server
			}
			if id := fmt.Sprint(d["server"], "/", d["name"]); !listed[id] {
				listed[id], tools = true, append(tools, d)
			}
		}
	}
	list, err = json.Marshal(tools)
	return list, len(tools), err
}
