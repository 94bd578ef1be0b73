package e2e

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
)

// A ledgerEvent is a system call of the gate: on one of the database's files,
// or the answer that lets a call run.
type ledgerEvent struct {
	call, file string
	data       []byte
	offset     int
	grant      *ledgerGrant
}

var ledgerSyscall = regexp.MustCompile(`^(\d+) +(?:<\.\.\. f(?:data)?sync (resumed)>|(\w+)\()`)

// ledgerEvents reads a trace. A write or an answer counts from its start, and
// a sync from its end.
func ledgerEvents(t *testing.T, trace string, task harness.Task) (events []ledgerEvent) {
	t.Helper()
	between := func(line, left, right string) (text []byte, rest string) {
		_, rest, _ = strings.Cut(line, left)
		inner, rest, _ := strings.Cut(rest, right)
		text, _ = hex.DecodeString(strings.ReplaceAll(inner, `\x`, ""))
		return text, rest
	}
	number := func(rest string, i int) int {
		n, _ := strconv.Atoi(strings.FieldsFunc(rest, func(r rune) bool { return r < '0' || r > '9' })[i])
		return n
	}
	syncing := map[string]ledgerEvent{}
	for line := range strings.Lines(trace) {
		match := ledgerSyscall.FindStringSubmatch(line[:min(len(line), 60)])
		if match == nil {
			continue
		}
		path, afterPath := between(line, "<", ">")
		data, afterData := between(line, `"`, `"`)
		e := ledgerEvent{call: match[3], file: filepath.Base(string(path)), data: data}
		switch _, body, _ := bytes.Cut(data, []byte("\r\n\r\n")); {
		case match[2] != "":
			e = syncing[match[1]]
		case strings.HasSuffix(e.call, "sync") && strings.Contains(line, "<unfinished"):
			syncing[match[1]] = e
			continue
		case e.call == "pwrite64":
			e.offset = number(afterData, 1)
		case e.call == "ftruncate":
			e.offset = number(afterPath, 0)
		case strings.HasPrefix(e.call, "unlink"):
			e.file = filepath.Base(string(data))
		case bytes.Contains(body, []byte(`"certificate"`)):
			v := harness.Decode[harness.Verdict](t, string(body))
			e.grant = &ledgerGrant{task: task, call: ledgerPay, certificate: v.Certificate, action: v.Action}
			e.grant.runs.Add(1)
		}
		if e.grant != nil || e.file == "ledger.db" || e.file == "ledger.db-wal" {
			events = append(events, e)
		}
	}
	return events
}

// ledgerAfterPowerCut returns a copy of a state folder as the disk would hold
// it after those events, and the calls that had been let through. A write that
// was not synced survives if keep says so.
func ledgerAfterPowerCut(t *testing.T, before string, events []ledgerEvent, keep func() bool) (state string, grants []*ledgerGrant) {
	t.Helper()
	state = t.TempDir()
	if err := os.CopyFS(state, os.DirFS(before)); err != nil {
		t.Fatal(err)
	}
	database, _ := os.ReadFile(filepath.Join(state, "ledger.db"))
	disk, synced := map[string][]byte{"ledger.db": database}, map[string]int{}
	for i, e := range events {
		if strings.HasSuffix(e.call, "sync") {
			synced[e.file] = i
		}
	}
	for i, e := range events {
		switch {
		case e.grant != nil:
			grants = append(grants, e.grant)
		case strings.HasPrefix(e.call, "unlink"):
			delete(disk, e.file)
		case strings.HasSuffix(e.call, "sync"), i > synced[e.file] && !keep():
		case e.call == "ftruncate":
			disk[e.file] = append(disk[e.file], make([]byte, max(0, e.offset-len(disk[e.file])))...)[:e.offset]
		default:
			disk[e.file] = append(disk[e.file], make([]byte, max(0, e.offset+len(e.data)-len(disk[e.file])))...)
			copy(disk[e.file][e.offset:], e.data)
		}
	}
	for name, data := range disk {
		harness.Write(t, filepath.Join(state, name), string(data))
	}
	return state, grants
}

// The gate's real writes, syncs and answers are recorded once. Power is then
// cut at many points of that record.
func TestLedgerSurvivesPowerCuts(t *testing.T) {
	bundle, before, state := ledgerBundle(t, 1), t.TempDir(), t.TempDir()
	g := harness.Serve(t, bundle, "--state", before)
	task := g.Open(t, "pay")
	g.Stop(syscall.SIGTERM)
	if err := os.CopyFS(state, os.DirFS(before)); err != nil {
		t.Fatal(err)
	}

	g, file := ledgerServeTraced(t, bundle, state, "-y", "-xx", "-s", "65536", "-e", "trace=write,pwrite64,ftruncate,fsync,fdatasync,?unlink,unlinkat")
	calls := ledgerSize(10, 500) // the long run fills the write-ahead log, so that it starts over
	var agents sync.WaitGroup
	for range 4 {
		agents.Go(func() {
			for range calls {
				_, _, _ = harness.Send(t, "POST", g.URL+"/v1/groundwall/admit", task.Header(), `{"call":`+ledgerPay+`}`) // counted below
			}
		})
	}
	agents.Wait()
	g.Stop(syscall.SIGTERM)
	var trace []byte
	for end := regexp.MustCompile(fmt.Sprintf(`\n%d +\+\+\+ `, g.Process.Process.Pid)); !end.Match(trace[max(0, len(trace)-4096):]); {
		time.Sleep(50 * time.Millisecond)
		trace, _ = os.ReadFile(file)
	}
	events := ledgerEvents(t, string(trace), task)

	// The worst moments are just after an answer, and just before a sync of the main file.
	var cuts, answers []int
	for i, e := range events {
		if e.grant != nil {
			answers = append(answers, i+1)
		} else if e.file == "ledger.db" && strings.HasSuffix(e.call, "sync") {
			cuts = append(cuts, i)
		}
	}
	if len(answers) != 4*calls || len(cuts) < ledgerSize(1, 2) {
		t.Fatalf("the trace has %d answers of %d, and %d syncs of the main file", len(answers), 4*calls, len(cuts))
	}
	random := rand.New(rand.NewPCG(7, 8))
	for range ledgerSize(1, 25) {
		cuts = append(cuts, answers[random.IntN(len(answers))], random.IntN(len(events)))
	}
	for i, cut := range cuts {
		state, grants := ledgerAfterPowerCut(t, before, events[:cut], func() bool { return i%3 != 1 && random.IntN(2) == 0 })
		g := harness.Serve(t, bundle, "--state", state)
		ledgerSettle(t, g, "", grants)
		g.Stop(syscall.SIGKILL)
	}
	t.Logf("%d cuts in %d events", len(cuts), len(events))

	// A disk that only pretends to sync does lose entries, and this test sees it.
	lying := slices.DeleteFunc(events[:answers[len(answers)/4]], func(e ledgerEvent) bool { return strings.HasSuffix(e.call, "sync") })
	state, grants := ledgerAfterPowerCut(t, before, lying, func() bool { return false })
	if len(ledgerRead(t, state, "").lost(t, grants)) == 0 {
		t.Error("nothing is lost even without syncs")
	}
}
