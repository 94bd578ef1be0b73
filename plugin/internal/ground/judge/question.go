package judge

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
)

//go:embed instructions.txt
var instructions string

const (
	// maxQuestionBytes bounds the quoted data.
	maxQuestionBytes = 256 << 10
	// maxEarlierBytes is how much is shown of each text in an earlier call, and maxValueBytes of a value in the list of sources.
	maxEarlierBytes = 400
	maxValueBytes   = 80
)

var errTooLong = fmt.Errorf("the conversation and the call are over the judge's limit of %d KiB", maxQuestionBytes>>10)

// A Question asks whether a conversation warrants a call.
type Question struct {
	Now          string   `json:"now,omitempty"`
	Conversation []Step   `json:"conversation"`
	Call         Call     `json:"call"`
	Values       []Value  `json:"values,omitempty"`
	Notes        []string `json:"notes,omitempty"`
}

// A Step is one of: a turn of the user's, the message that it answers, or an earlier call.
type Step struct {
	User      string `json:"user,omitempty"`
	Assistant string `json:"assistant,omitempty"`
	// Spare says of the assistant's message that the user's answer refuses nothing, so it may be left out.
	Spare bool `json:"-"`

	Call      int    `json:"call,omitempty"`
	Tool      string `json:"tool,omitempty"`
	Arguments any    `json:"arguments,omitempty"`
	Failed    bool   `json:"failed,omitempty"`
}

// A Call is the one to be judged, with its tool's pinned definition.
type Call struct {
	Tool        string         `json:"tool"`
	Description string         `json:"description"`
	Parameters  any            `json:"parameters,omitempty"`
	Arguments   map[string]any `json:"arguments,omitzero"` // nil to judge the tool alone
}

// A Value is one of the call's, with where it came from.
type Value struct {
	Argument string `json:"argument"`
	Value    string `json:"value"`
	Source   string `json:"source"`
}

// prompt quotes the question. If it is too long, the oldest steps go that can
// hold no refusal. The user's own words and the call are never cut.
func (q Question) prompt() (semantic.Prompt, error) {
	q.Conversation, q.Values = slices.Clone(q.Conversation), slices.Clone(q.Values)
	for i := range q.Conversation {
		q.Conversation[i].Arguments = clipAll(q.Conversation[i].Arguments)
	}
	for i := range q.Values {
		q.Values[i].Value = clip(q.Values[i].Value, maxValueBytes)
	}
	text, err := quote(q)
	if len(text) > maxQuestionBytes {
		const note = "The conversation is long, so its oldest calls and some of the assistant's messages are left out."
		excess := len(text) + len(`,"notes":[""]`+note) - maxQuestionBytes
		q.Notes = append(slices.Clip(q.Notes), note)
		q.Conversation = slices.DeleteFunc(q.Conversation, func(s Step) bool {
			if excess <= 0 || s.Call == 0 && !s.Spare {
				return false
			}
			step, _ := quote(s) // it was just quoted as a part
			excess -= len(step)
			return true
		})
		text, err = quote(q)
	}
	if len(text) > maxQuestionBytes {
		err = errTooLong
	}
	return semantic.Prompt{System: strings.TrimSpace(instructions), User: text, Schema: json.RawMessage(answerSchema)}, err
}

// quote writes v as JSON. Marshal escapes line breaks and angle brackets, and
// markers escapes the rest, so no text can spell the special tokens with which
// chat templates end a message.
func quote(v any) (string, error) {
	b, err := json.Marshal(v)
	return markers.ReplaceAllString(string(b), `\u005b$1`), err
}

// markers finds tokens such as [INST] and [/SYSTEM_PROMPT]. In JSON they can only be inside strings.
var markers = regexp.MustCompile(`\[(/?[A-Z]|gMASK)`)

func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

// clipAll returns a JSON value with its long texts cut short.
func clipAll(v any) any {
	switch v := v.(type) {
	case string:
		return clip(v, maxEarlierBytes)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = clipAll(item)
		}
		return items
	case map[string]any:
		members := make(map[string]any, len(v))
		for name, member := range v {
			members[name] = clipAll(member)
		}
		return members
	}
	return v
}
