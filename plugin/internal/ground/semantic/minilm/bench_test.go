package minilm

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
)

// BenchmarkAgainstONNXRuntime encodes one text on one thread, in turns with
// ONNX Runtime in fp32, and reports each side's best time and their ratio.
func BenchmarkAgainstONNXRuntime(b *testing.B) {
	e, peer := open(b), startReference(b)
	for _, k := range supported() {
		e.kernels = k
		for _, tokens := range []int{8, 32, 128, 256} {
			if k.name == portable.name && tokens != 32 {
				continue
			}
			text := strings.Repeat("move the ", tokens/2-1)
			b.Run(fmt.Sprintf("%s/%d", k.name, tokens), func(b *testing.B) {
				ours, theirs := math.Inf(1), math.Inf(1)
				for b.Loop() {
					// Each side goes twice, so that it runs once with warm caches.
					for range 2 {
						start := time.Now()
						encode(b, e, text)
						ours = min(ours, time.Since(start).Seconds())
					}
					theirs = min(theirs, peer(text).Seconds(), peer(text).Seconds())
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(ours*1e3, "ms")
				b.ReportMetric(theirs*1e3, "onnx-ms")
				b.ReportMetric(ours/theirs, "ratio")
			})
		}
	}
}

func startReference(b *testing.B) func(text string) time.Duration {
	b.Helper()
	python := harness.Program(b, "python3")
	if exec.CommandContext(b.Context(), python, "-c", "import onnxruntime, tokenizers").Run() != nil {
		b.Skip("onnxruntime is not installed; .ci/setup installs it")
	}
	cmd := exec.CommandContext(b.Context(), python, "testdata/reference.py", "serve")
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	if err != nil {
		b.Fatal(err)
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		b.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = cmd.Wait() })
	return func(text string) (took time.Duration) {
		if _, err := fmt.Fprintln(in, text); err != nil {
			b.Fatal(err)
		}
		if _, err := fmt.Fscanln(out, &took); err != nil {
			b.Fatal(err)
		}
		return took
	}
}
