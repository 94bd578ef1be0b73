// Package heap lets the heap grow between garbage collections by 32 MiB, or by
// half if that is more. The runtime lets it double. So it would collect a small
// gate every hundred calls, and keep 200 MB of garbage for a large one.
//
// It starts when it is imported, since by the time of main the other packages
// have allocated enough for two collections. It does nothing if GOGC is set.
package heap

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
	debug.SetGCPercent(int(100 * room / min(max(live[0].Value.Uint64(), smallestHeap), 2*room))) //nolint:gosec // from 50 to 800
	runtime.AddCleanup(new(*int), adjust, struct{}{})
}
