package harness

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"testing"
	"time"
)

// A Limit is one number of docs/reference/limits.md, or one that only its refusal names.
type Limit struct {
	What string
	// Try does the work at size n. It must succeed at Most, and at Most+1 give
	// an error that has the text Past.
	Try  func(n int) error
	Most int
	Past string
	// Long keeps a costly one for [Long] runs, which allow it more memory.
	Long bool
}

// Limits tries each limit at its value and just past it, under [Within].
func Limits(t *testing.T, limits []Limit) {
	t.Helper()
	for _, l := range limits {
		memory := uint64(512 << 20)
		if l.Long {
			if memory *= 8; !Long() {
				continue
			}
		}
		var at, past error
		Within(t, l.What, memory, func() { at, past = l.Try(l.Most), l.Try(l.Most+1) })
		if at != nil {
			t.Errorf("%s, at %d: %.300v", l.What, l.Most, at)
		}
		if past == nil || !strings.Contains(past.Error(), l.Past) {
			t.Errorf("%s, at %d: got %.300v, want %q", l.What, l.Most+1, past, l.Past)
		}
	}
}

// runaway is far more time than any bounded work takes, on any machine.
const runaway = 5 * time.Minute

// Within fails the test if the live heap grows by more than memory while work
// runs. Work that does not end, or takes far more, cannot be stopped, so that
// ends the process. The test must not be parallel.
func Within(t *testing.T, what string, memory uint64, work func()) {
	t.Helper()
	defer debug.SetGCPercent(debug.SetGCPercent(50)) // the live heap is known only after a collection
	defer runtime.KeepAlive(make([]byte, 32<<20))    // a tiny heap would be collected all the time
	runtime.GC()
	before, start := liveHeap(), time.Now()
	done, most := make(chan struct{}), make(chan uint64, 1)
	go func() {
		for peak, tick := before, time.Tick(time.Millisecond); ; {
			select {
			case <-done:
				most <- max(peak, liveHeap()) - before
				return
			case <-tick:
			}
			if peak = max(peak, liveHeap()); peak-before > memory+2<<30 || time.Since(start) > runaway {
				panic(fmt.Sprintf("%s runs away: %d MiB after %v", what, (peak-before)>>20, time.Since(start)))
			}
		}
	}()
	func() {
		defer close(done)
		work()
	}()
	grown := <-most
	if t.Logf("%s: %d MiB, %v", what, grown>>20, time.Since(start).Round(time.Millisecond)); grown > memory {
		t.Errorf("%s: the live heap grew past the cap of %d MiB", what, memory>>20)
	}
}

func liveHeap() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
