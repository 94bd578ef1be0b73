package gate

import (
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// Shadowed reports whether the gate only observes a tool, or with the name ""
// its server. The gate's own setting wins, and then the bundle's word on the
// tool, on its server and on all. Without a snapshot only the first is known.
//
// A call is asked about once, when it is admitted. Its result follows suit.
func (g *Gate) Shadowed(snap *snapshot.Snapshot, server, name string) bool {
	return g.shadowsAll() || snap != nil && snap.Shadowed(server, name)
}

// shadowsAll reports whether shadow mode holds whatever the bundle says.
func (g *Gate) shadowsAll() bool { return g.config.Shadow }

// letThrough makes v the verdict of shadow mode, which says what it would have been.
func letThrough(v *call.Verdict) { v.Decision, v.Shadow = call.Allow, v.Decision }
