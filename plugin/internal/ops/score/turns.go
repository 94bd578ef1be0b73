package score

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/ground"
)

// turns reads the conversation of a case: "task", "assistant" and "now".
func (f *fields) turns() []ground.Turn {
	texts := f.texts("task", "a string, or a list of the user's turns")
	if len(texts) == 0 {
		f.fail(errors.New(`the case has no "task"`))
	}
	turns := make([]ground.Turn, len(texts))
	for i, text := range texts {
		turns[i].Text = text
	}

	for i, item := range field[[]any](f, "assistant", `a list, such as [{"after_turn":1,"text":"Shall I?"}]`) {
		switch text, after, err := parseMessage(item, len(turns)); {
		case err != nil:
			f.fail(fmt.Errorf("assistant message %d: %w", i+1, err))
		case after == len(turns) || text == "": // the user has answered nothing
		case turns[after].Assistant == "":
			turns[after].Assistant = text
		default:
			turns[after].Assistant += "\n\n" + text
		}
	}

	times := f.texts("now", "a time, or a list with the time of each turn")
	if len(times) > 1 && len(times) != len(turns) {
		f.fail(fmt.Errorf(`"now" has %d times for %d turns`, len(times), len(turns)))
	}
	for i := 0; i < len(turns) && len(times) > 0; i++ {
		var err error
		if turns[i].Time, err = call.ParseTime(times[min(i, len(times)-1)], time.UTC); err != nil {
			f.fail(fmt.Errorf(`"now": %w`, err))
		}
	}
	return turns
}

// parseMessage reads what the assistant said, and after how many of the turns.
func parseMessage(v any, turns int) (text string, after int, _ error) {
	f, err := fieldsOf(v, "a message")
	if err != nil {
		return "", 0, err
	}
	if f.values["text"] == nil || f.values["after_turn"] == nil {
		return "", 0, errors.New(`it needs "text" and "after_turn"`)
	}
	text, after = field[string](f, "text", "a string"), f.afterTurn(0, turns)
	return text, after, f.err
}

// afterTurn reads how many turns the user had taken, by default the latest.
func (f *fields) afterTurn(earliest, latest int) int {
	written := field[json.Number](f, "after_turn", "a number")
	if written == "" {
		return latest
	}
	number, err := written.Float64() // data frames write 1 as 1.0
	n := int(number)
	if err != nil || float64(n) != number || n < earliest || n > latest {
		f.fail(fmt.Errorf(`"after_turn" is %s, but must be from %d to %d`, written, earliest, latest))
	}
	return n
}
