package hook

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance"
	"github.com/groundwall/groundwall/plugin/internal/entrance/httpapi"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

const (
	// LongHistory is the [gate.Gate.LongestHistory] from which reading it at
	// each event costs enough to start a [Resident].
	LongHistory = 256 << 10

	// maxSocketPath is the longest that every Unix takes.
	maxSocketPath = 103
	probeTimeout  = 2 * time.Second
	residentPoll  = 250 * time.Millisecond
)

// A Resident is a gate that stays between the events of long sessions, so that
// each need not read the history again. It listens on a socket in the state
// folder, stores nothing but the ledger, and ends when it is idle.
//
// The socket is named after all that the gate was started with. A hook with
// another binary, bundle or setting therefore finds none, and decides by itself.
type Resident struct{ state, socket string }

// FindResident returns where the resident gate with the settings c is, or would be.
func FindResident(c config.Config) (Resident, error) {
	program, err := os.Executable()
	if err != nil {
		return Resident{}, err
	}
	binary, err := os.Stat(program)
	if err != nil {
		return Resident{}, err
	}
	if c.Bundle, err = filepath.Abs(c.Bundle); err != nil {
		return Resident{}, err
	}
	settings, err := json.Marshal(c)
	name := fileName(program, binary.ModTime().String(), strconv.FormatInt(binary.Size(), 10), string(settings), snapshot.Stamp(c.Bundle))
	return Resident{c.State, filepath.Join(c.State, "hooks", name[:12]+".sock")}, err
}

// Reach returns the resident gate, if it runs and is healthy. It then stays for the event.
func (r Resident) Reach(ctx context.Context) (_ *Remote, ok bool) {
	const origin = "http://resident"
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", r.socket)
	}}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	probe, _ := http.NewRequestWithContext(ctx, http.MethodGet, origin+"/health", nil) // the URL is a constant
	answer, err := transport.RoundTrip(probe)
	if err != nil {
		return nil, false
	}
	defer answer.Body.Close()
	remote, err := newRemote(origin, r.state, transport)
	return remote, err == nil && answer.StatusCode == http.StatusOK
}

// Start runs this program with args, which must make it call [Resident.Serve], and does not wait for it.
func (r Resident) Start(args ...string) error {
	if len(r.socket) > maxSocketPath {
		return errors.New("the state folder's path is too long for a socket")
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	// It has no standard streams, for whose end the agent would wait.
	return startDetached(exec.CommandContext(context.Background(), program, args...))
}

// Serve serves the gate that open returns, until it has been idle for linger or
// its socket is removed. If another process already serves, it does nothing.
func (r Resident) Serve(ctx context.Context, linger time.Duration, open func() (*gate.Gate, error)) error {
	lock, err := os.OpenFile(r.socket+".lock", os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	if !tryLock(lock) {
		return nil
	}
	g, err := open()
	if err != nil {
		return err
	}
	defer g.Close()
	api, err := httpapi.New(g)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	use := &usage{next: api.Mux(), last: time.Now()}
	server, err := entrance.Listener{Addr: "unix://" + r.socket, Failed: func(error) { stop() }}.Serve(ctx, use)
	if err != nil {
		return err
	}
	for ctx.Err() == nil && !use.endIfIdle(linger) {
		if _, err := os.Lstat(r.socket); err != nil {
			break
		}
		time.Sleep(residentPoll)
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), Deadline)
	defer cancel()
	return server.Stop(grace)
}

// usage serves requests until it has ended. A hook whose probe it answered is
// therefore served to the end of its event.
type usage struct {
	next http.Handler

	mu     sync.Mutex
	active int
	last   time.Time
	ended  bool
}

func (u *usage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer u.count(-1)
	if u.count(1) {
		u.next.ServeHTTP(w, r)
	} else {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

func (u *usage) count(change int) (open bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.active, u.last = u.active+change, time.Now()
	return !u.ended
}

func (u *usage) endIfIdle(linger time.Duration) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.ended = u.active == 0 && time.Since(u.last) > linger
	return u.ended
}
