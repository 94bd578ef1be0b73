package heap

import (
	"os"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func awaitPercent(t *testing.T, least, most uint64) {
	t.Helper()
	percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	for range 1000 {
		runtime.GC()
		time.Sleep(10 * time.Millisecond)
		if metrics.Read(percent); least <= percent[0].Value.Uint64() && percent[0].Value.Uint64() <= most {
			return
		}
	}
	t.Fatalf("the percentage is %d, want %d to %d", percent[0].Value.Uint64(), least, most)
}

func TestThePaceFollowsTheHeap(t *testing.T) {
	if os.Getenv("GOGC") != "" {
		t.Skip("GOGC is set")
	}
	awaitPercent(t, 400, 800)
	large := make([]byte, 3*room)
	awaitPercent(t, 50, 50)
	runtime.KeepAlive(large)
	awaitPercent(t, 400, 800)
}
