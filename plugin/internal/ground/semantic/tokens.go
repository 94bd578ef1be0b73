package semantic

import (
	"errors"
	"regexp"
	"sync"
	"time"
)

// ErrCapped means that the judge was not asked, because it has used its tokens for the hour.
var ErrCapped = errors.New("the judge has used its tokens for this hour (models.judge.tokens_per_hour)")

// Tokens are those that the judge read and wrote, as its server counts them.
type Tokens struct{ Input, Output int64 }

// A meter counts the judge's tokens, and holds them to a cap in each hour of the clock.
type meter struct {
	perHour int64 // 0 for no cap

	mu       sync.Mutex
	hour     time.Time
	thisHour int64
	untaken  Tokens
}

func (m *meter) add(t Tokens) (thisHour int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if hour := time.Now().Truncate(time.Hour); !hour.Equal(m.hour) {
		m.hour, m.thisHour = hour, 0
	}
	input, output := max(t.Input, 0), max(t.Output, 0)
	m.untaken = Tokens{m.untaken.Input + input, m.untaken.Output + output}
	m.thisHour += input + output
	return m.thisHour
}

func (m *meter) check() error {
	if m.perHour > 0 && m.add(Tokens{}) >= m.perHour {
		return ErrCapped
	}
	return nil
}

// TakeTokens returns what the judge has used since it was last called.
func (m *Models) TakeTokens() (t Tokens) {
	m.chat.meter.mu.Lock()
	defer m.chat.meter.mu.Unlock()
	t, m.chat.meter.untaken = m.chat.meter.untaken, Tokens{}
	return t
}

// pieces are what common tokenizers never join: words, numbers, and runs of punctuation.
var pieces = regexp.MustCompile(`\pL+|\pN+|[^\pL\pN\s]{2,}`)

// leastTokens is a count that no tokenizer stays under. Some servers cut a long
// prompt from its start and answer anyway, which shows only in a lower count.
func leastTokens(text string) int64 {
	return int64(len(pieces.FindAllStringIndex(text, -1))) * 3 / 4
}
