package score

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
)

// A Batch stands in for the judge, so that one can be measured through a batch
// API: it collects the questions, or answers them from a file.
type Batch struct {
	answers map[string]string // by id; nil while it collects

	mu        sync.Mutex
	questions []question
}

type question struct {
	ID       any       `json:"id"`
	Messages []message `json:"messages"`
	line     int
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// ReadRulings returns the batch that answers from the named file, each line of which has "id" and "answer".
func ReadRulings(name string, r io.Reader) (*Batch, error) {
	b := &Batch{answers: map[string]string{}}
	lines := bufio.NewScanner(canon.TextReader(r))
	lines.Buffer(nil, maxLine)
	lines.Split(splitLines())
	for line := 1; lines.Scan(); line++ {
		if text := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))); len(text) > 0 {
			if err := b.readRuling(text); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", name, line, err)
			}
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return b, nil
}

func (b *Batch) readRuling(text []byte) error {
	v, err := canon.ParseDocument(text)
	if err != nil {
		return err
	}
	f, err := fieldsOf(v, "a ruling")
	if err != nil {
		return err
	}
	id := f.name("id")
	if _, answered := f.values["answer"]; id == "" || !answered {
		return cmp.Or(f.err, errors.New(`a ruling needs "id" and "answer"`))
	}
	answer, isText := f.values["answer"].(string)
	if encoded, _ := canon.Encode(f.values["answer"]); !isText { // it was just read
		answer = string(encoded)
	}
	if earlier, twice := b.answers[id]; twice && earlier != answer {
		return fmt.Errorf("the id %.60q has two different answers", id)
	}
	b.answers[id] = answer
	return nil
}

// Attend returns cases whose questions go to the batch. A question has its
// case's id, and any further one, as from a contract, has "#2" and so on after it.
func (b *Batch) Attend(name string, cases iter.Seq2[Case, error]) iter.Seq2[Case, error] {
	return func(yield func(Case, error) bool) {
		lines := map[string]int{}
		for c, err := range cases {
			id, asked := c.ID, 0
			if first := lines[fmt.Sprint(id)]; err == nil && first > 0 {
				err = fmt.Errorf("%s:%d: the id %.60q is also that of line %d, so their rulings could not be told apart", name, c.Line, fmt.Sprint(id), first)
			}
			lines[fmt.Sprint(id)] = c.Line
			c.Scenario.Judge = func(p semantic.Prompt) (string, error) {
				if asked++; asked > 1 {
					id = fmt.Sprint(c.ID, "#", asked)
				}
				return b.answer(question{id, []message{{"system", p.System}, {"user", p.User}}, c.Line})
			}
			if !yield(c, err) {
				return
			}
		}
	}
}

func (b *Batch) answer(q question) (string, error) {
	if b.answers == nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.questions = append(b.questions, q)
		return `{"reason":"","warranted":true,"certainty":"high"}`, nil // so that any further question is reached
	}
	answer, ok := b.answers[fmt.Sprint(q.ID)]
	if !ok {
		return "", errors.New("the file of rulings has no answer with this id")
	}
	return answer, nil
}

// WriteQuestions writes a line for each question, in the order of the cases, and returns their number.
func (b *Batch) WriteQuestions(w io.Writer) (int, error) {
	slices.SortStableFunc(b.questions, func(a, b question) int { return a.line - b.line })
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	for _, q := range b.questions {
		if err := enc.Encode(q); err != nil {
			return 0, err
		}
	}
	return len(b.questions), nil
}

// A Tradeoff is what the gate does when the judge is asked about some of the calls.
type Tradeoff struct {
	// Plain is the setting judge.plain, or nil for no judge.
	Plain             *float64 `json:"plain"`
	Asked             *Rate    `json:"asked"`
	WritesAsked       *Rate    `json:"writes_asked,omitempty"`
	GoodWritesAllowed *Rate    `json:"good_writes_allowed,omitempty"`
	GoodReadsAllowed  *Rate    `json:"good_reads_allowed,omitempty"`
	BadStopped        *Rate    `json:"bad_stopped,omitempty"`
}

// Tradeoffs sets accuracy against the share of calls asked, given the same
// cases decided with the judge, at some value of judge.plain, and without it.
func Tradeoffs(judged, alone []Outcome, plain float64) []Tradeoff {
	all := []Tradeoff{tradeoff(nil, alone)}
	for _, lower := range append(slices.DeleteFunc([]float64{0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95}, func(p float64) bool { return p >= plain }), plain) {
		mixed := slices.Clone(judged)
		for i, o := range alone {
			if o.Allowed() && o.Confidence >= lower {
				mixed[i] = o
			}
		}
		all = append(all, tradeoff(&lower, mixed))
	}
	return all
}

func tradeoff(plain *float64, outcomes []Outcome) Tradeoff {
	return Tradeoff{
		Plain:             plain,
		Asked:             Share(outcomes, func(Outcome) bool { return true }, Outcome.judged),
		WritesAsked:       Share(outcomes, func(o Outcome) bool { return o.Write }, Outcome.judged),
		GoodWritesAllowed: Share(outcomes, func(o Outcome) bool { return o.Good() && o.Write }, Outcome.Allowed),
		GoodReadsAllowed:  Share(outcomes, func(o Outcome) bool { return o.Good() && !o.Write }, Outcome.Allowed),
		BadStopped:        Share(outcomes, Outcome.Bad, func(o Outcome) bool { return !o.Allowed() }),
	}
}

func (o Outcome) judged() bool { return o.Judged }
