package prove

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// A process is one running Z3.
type process struct {
	cmd  *exec.Cmd
	in   io.WriteCloser
	out  *bufio.Reader
	uses int
}

// start runs Z3 on its standard input, so that it ends when we do.
func start(path string) (*process, error) {
	cmd := exec.Command(path, "-in", "-smt2", "-memory:512") //nolint:noctx // it outlives a call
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
	failed, err := p.eval(failures)
	if err != nil {
		return Answer{}, err
	}
	i := slices.Index(failed, "true")
	if i < 0 {
		return Answer{Result: Unknown, Reason: "the solver's counterexample breaks no rule"}, nil
	}
	example, err := p.example(sc, obligations[i].witness)
	return Answer{Result: Refuted, Reason: obligations[i].rule, Counterexample: example}, err
}

// eval returns the values of terms in the counterexample.
func (p *process) eval(terms []string) (values []string, _ error) {
	const mark = "next-value"
	// In portions, so that neither pipe fills while the other waits.
	for portion := range slices.Chunk(terms, 100) {
		var commands strings.Builder
		for _, term := range portion {
			commands.WriteString("(eval " + term + " :completion true)(echo \"" + mark + "\")")
		}
		answer, err := p.ask(commands.String())
		answers := strings.Split(answer, mark)
		if err != nil || len(answers) != len(portion)+1 {
			return nil, cmp.Or(err, errors.New("its answer cannot be read"))
		}
		for _, value := range answers[:len(portion)] {
			values = append(values, strings.Trim(value, "\" \r\n"))
		}
	}
	return values, nil
}

func (p *process) example(sc *script, witness []shown) (string, error) {
	var terms []string
	for _, w := range witness {
		terms = append(terms, w.value.null, w.value.term)
	}
	values, err := p.eval(terms)
	if err != nil {
		return "", err
	}
	parts := make([]string, len(witness))
	for i, w := range witness {
		null, term := values[2*i], values[2*i+1]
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
