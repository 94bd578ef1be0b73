package prove

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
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

type process struct {
	cmd  *exec.Cmd
	in   io.WriteCloser
	out  *bufio.Reader
	uses int
}

// start runs Z3 on its standard input, so that it ends when we do.
func start(path string) (*process, error) {
	cmd := exec.Command(path, "-in", "-smt2", "-memory:512") //nolint:gosec,noctx // the operator names the program, and it outlives a call
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &process{cmd: cmd, in: in, out: bufio.NewReader(out)}, nil
}

func (p *process) stop() {
	if p != nil {
		_ = p.cmd.Process.Kill() // it may have ended already
		_ = p.cmd.Wait()         // and the signal is no news
	}
}

// ask sends commands and returns all that they print.
func (p *process) ask(commands string) (string, error) {
	const end = "end-of-answer"
	if _, err := io.WriteString(p.in, commands+"\n(echo \""+end+"\")\n"); err != nil {
		return "", err
	}
	var answer strings.Builder
	for {
		line, err := p.out.ReadString('\n')
		switch {
		case err != nil:
			return "", err
		case strings.Contains(line, "(error"):
			return "", errors.New(strings.TrimSpace(line))
		case strings.Contains(line, end):
			return strings.TrimSpace(answer.String()), nil
		}
		answer.WriteString(line)
	}
}

// solve asks once whether any obligation can fail.
func (p *process) solve(sc *script, obligations []obligation) (Answer, error) {
	failures := make([]string, len(obligations))
	for i, o := range obligations {
		failures[i] = sc.and(append([]string{sc.not(o.goal)}, o.assumptions...)...)
	}
	goal, prefix := sc.or(failures...), "(push)\n"
	if p.uses > 0 {
		prefix = "(pop)\n(push)\n"
	}
	result, err := p.ask(prefix + strings.Join(sc.lines, "\n") + "\n(assert " + goal + ")\n(check-sat)")
	switch {
	case err != nil:
		return Answer{}, err
	case result == "unsat":
		return Answer{Result: Proved}, nil
	case result != "sat":
		return Answer{Result: Unknown, Reason: "the solver could not decide"}, nil
	}
	for i, o := range obligations {
		if failed, err := p.ask("(eval " + failures[i] + " :completion true)"); err != nil {
			return Answer{}, err
		} else if failed == "true" {
			example, err := p.example(sc, o.witness)
			return Answer{Result: Refuted, Reason: o.rule, Counterexample: example}, err
		}
	}
	return Answer{Result: Unknown, Reason: "the solver's counterexample breaks no rule"}, nil
}

func (p *process) example(sc *script, witness []shown) (string, error) {
	parts := make([]string, len(witness))
	for i, w := range witness {
		answer, err := p.ask("(eval " + w.value.null + " :completion true)\n(eval " + w.value.term + " :completion true)")
		if err != nil {
			return "", err
		}
		null, term, _ := strings.Cut(answer, "\n")
		switch code, err := strconv.Atoi(term); {
		case null == "true":
			term = "NULL"
		case w.value.sort == numeric:
			term = decimal(term)
		case w.value.sort == boolean:
		case err == nil && code >= 0 && code < len(sc.strings):
			term = fmt.Sprintf("'%.40s'", sc.strings[code])
		default:
			term = "another value"
		}
		parts[i] = w.label + term
	}
	return strings.Join(parts, ", "), nil
}

// decimal rewrites a rational such as (- (/ 1.0 4.0)) as -0.25.
func decimal(term string) string {
	var parts []string
	for _, field := range strings.FieldsFunc(term, func(r rune) bool { return strings.ContainsRune("()/- \n", r) }) {
		parts = append(parts, strings.TrimSuffix(field, ".0"))
	}
	r, ok := new(big.Rat).SetString(strings.Join(parts, "/"))
	if !ok {
		return "an irrational number"
	}
	if strings.Count(term, "-")%2 == 1 {
		r.Neg(r)
	}
	places, exact := r.FloatPrec()
	if !exact {
		places = 6
	}
	return r.FloatString(places)
}
