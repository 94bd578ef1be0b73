package gate

import (
	"runtime"
	"sync/atomic"
)

// A crowd is the calls that are under way.
//
// Reading a request, deciding it and answering it each run more code than a
// processor's caches hold, so each stage costs less right after the same stage
// of another call. Calls that move together also share more commits.
type crowd struct {
	processors int64
	calls      atomic.Int64
}

func (c *crowd) join() {
	c.calls.Add(1)
	c.keepTogether()
}

func (c *crowd) leave() {
	c.keepTogether()
	c.calls.Add(-1)
}

// keepTogether lets the calls that are ready to run reach the same point. Where
// none need wait for a processor it does nothing, since it would only put a
// small call behind a large one.
func (c *crowd) keepTogether() {
	if c.calls.Load() > c.processors {
		runtime.Gosched()
	}
}
