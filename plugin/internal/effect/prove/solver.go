package prove

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"sync"
	"time"
)

// A Solver is a pool of Z3 processes, started as they are needed. It is safe
// for concurrent use.
type Solver struct {
	path    func() (string, error)
	timeout time.Duration
	slots   chan *process // nil stands for one that is not running
}

// NewSolver returns a solver that runs program, and gives up on a problem after
// timeout, the wait for a free process included.
func NewSolver(program string, timeout time.Duration) *Solver {
	s := &Solver{timeout: timeout, slots: make(chan *process, min(runtime.GOMAXPROCS(0), 8))}
	s.path = sync.OnceValues(func() (string, error) {
		path, err := exec.LookPath(program)
		if err != nil {
			return "", fmt.Errorf("the solver %s is not installed; install Z3, or set verifiers.z3", program)
		}
		return path, nil
	})
	for range cap(s.slots) {
		s.slots <- nil
	}
	return s
}

// Close waits for running proofs, and ends the processes.
func (s *Solver) Close() {
	for range cap(s.slots) {
		(<-s.slots).stop()
		defer func() { s.slots <- nil }()
	}
}

func (s *Solver) decide(ctx context.Context, sc *script, obligations []obligation) Answer {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	late := Answer{Result: Unknown, Reason: fmt.Sprintf("the solver did not answer within %s", s.timeout)}
	var p *process
	select {
	case p = <-s.slots:
		defer func() { s.slots <- p }()
	case <-ctx.Done():
		return late
	}
	if p == nil {
		path, err := s.path()
		if err == nil {
			p, err = start(path)
		}
		if err != nil {
			return Answer{Result: Unavailable, Reason: "the solver does not start: " + err.Error()}
		}
	}
	running := p.cmd.Process
	spare := context.AfterFunc(ctx, func() { _ = running.Kill() }) // an error means that it has ended
	answer, err := p.solve(sc, obligations)
	const maxUses = 5000 // Z3 keeps some memory from each
	killed := !spare()
	if p.uses++; killed || err != nil || p.uses == maxUses {
		p.stop()
		p = nil
	}
	switch {
	case err != nil && killed:
		return late
	case err != nil:
		return Answer{Result: Unavailable, Reason: "the solver failed: " + err.Error()}
	}
	return answer
}
