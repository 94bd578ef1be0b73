// Package headroom lets a small heap grow by 32 MiB between garbage
// collections. A gate's own heap is a few megabytes, which the runtime would
// collect every hundred calls, and twice before main starts. A heap of more
// than 32 MiB is collected as usual.
//
// Importing the package is enough. It does nothing if GOGC is set.
package headroom

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	room = 32 << 20
	// The runtime scales its own smallest heap, 4 MiB, by the percentage too.
	smallestHeap = 4 << 20
)

func init() {
	if os.Getenv("GOGC") == "" {
		adjust(struct{}{})
	}
}

// adjust sets the collector's pace, and runs again after the next collection.
func adjust(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(100 * room / min(max(live[0].Value.Uint64(), smallestHeap), room)))
	runtime.AddCleanup(new(*int), adjust, struct{}{})
}
