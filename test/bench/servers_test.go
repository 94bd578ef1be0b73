package bench

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
)

// A stdioPeer is an MCP server or a proxy, as a client that adds no time of its own meets it.
type stdioPeer struct {
	pid    int
	in     io.Writer
	out    *bufio.Reader
	serial int
}

func startPeer(b *testing.B, cmd *exec.Cmd) *stdioPeer {
	in, err := cmd.StdinPipe()
	check(b, err)
	out, err := cmd.StdoutPipe()
	check(b, err)
	check(b, cmd.Start())
	b.Cleanup(func() { _ = in.Close(); _ = cmd.Wait() })
	p := &stdioPeer{pid: cmd.Process.Pid, in: in, out: bufio.NewReader(out)}
	p.ask(b, "initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`, "serverInfo")
	fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return p
}

func (p *stdioPeer) ask(b *testing.B, method, params, want string) time.Duration {
	p.serial++
	start := time.Now()
	fmt.Fprintf(p.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", p.serial, method, params)
	for {
		line, err := p.out.ReadString('\n')
		check(b, err)
		if took := time.Since(start); !strings.Contains(line, `"method":"notifications/`) {
			if !strings.Contains(line, want) || strings.Contains(line, `"isError":true`) {
				b.Fatalf("%s got %.500s", params, line)
			}
			return took
		}
	}
}

// peakMegabytes returns the most memory that the process has had resident, without its children.
func (p *stdioPeer) peakMegabytes(b *testing.B) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid))
	check(b, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	kilobytes, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	check(b, err)
	return kilobytes / 1000
}

// BenchmarkServers times a read and a write of a small file, turn about through
// the guard of six servers and on the bare filesystem server, with a task and without.
func BenchmarkServers(b *testing.B) {
	harness.Model(b)
	settings, project := harness.Servers(b)
	bundle, state := b.TempDir(), b.TempDir()
	harness.Must(b, "adopt", "--bundle", bundle, "--state", state, settings)
	notes := harness.Write(b, filepath.Join(project, "notes.txt"), "The launch moves to Friday.\n")
	summary := filepath.Join(project, "summary.txt")
	calls := map[string][2]string{
		"read":  {fmt.Sprintf(`read_text_file","arguments":{"path":%q}}`, notes), "Friday"},
		"write": {fmt.Sprintf(`write_file","arguments":{"path":%q,"content":"We launch on Friday."}}`, summary), "wrote"},
	}
	for name, task := range map[string][]string{"task": {"--task", "Read " + notes + " and write a summary to " + summary}, "none": nil} {
		b.Run(name, func(b *testing.B) {
			bare := startPeer(b, exec.CommandContext(b.Context(), harness.Program(b, "mcp-server-filesystem"), project))
			guard := startPeer(b, harness.Command(b, append([]string{"proxy", "--bundle", bundle, "--state", state, "--servers", settings, "--proxy-start-timeout", "2m"}, task...)...))
			guard.ask(b, "tools/list", "{}", "time__convert_time")
			guard.ask(b, "tools/call", `{"name":"files__`+calls["write"][0], "wrote") // which makes the task known
			took, used := map[string]times{}, processorTime(b, guard.pid)
			for b.Loop() {
				for range sized(200, 10) {
					for kind, call := range calls {
						took["bare-"+kind] = append(took["bare-"+kind], bare.ask(b, "tools/call", `{"name":"`+call[0], call[1]))
						took[kind] = append(took[kind], guard.ask(b, "tools/call", `{"name":"files__`+call[0], call[1]))
					}
				}
			}
			figures := map[string]float64{"most-MB": guard.peakMegabytes(b)}
			figures["processor-ms"] = (processorTime(b, guard.pid) - used).Seconds() * 1000 / float64(2*len(took["read"]))
			for kind, all := range took {
				figures[kind+"-ms"] = all.ms(50)
			}
			report(b, figures)
		})
	}
}
