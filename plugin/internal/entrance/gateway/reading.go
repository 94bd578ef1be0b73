package gateway

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/entrance/gateway/dialect"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// A reading is how a bundle has the gateway read messages. See policies/defaults/gateway.yaml.
type reading struct {
	UserWords struct {
		After  string `json:"after"`
		Before string `json:"before"`
	} `json:"user_words"`
	Greetings  []string `json:"greetings"`
	Confirms   []string `json:"confirms"`
	Courtesies []string `json:"courtesies"`

	shadow bool
}

func (g *Gateway) readingOf(ctx context.Context, snap *snapshot.Snapshot) (*reading, error) {
	return g.readings.Load(ctx, snap.Hash, func(context.Context) (*reading, error) {
		r := &reading{shadow: g.gate.Shadowed(snap, "", "")}
		if err := canon.Bind(snap.Settings["gateway"], r); err != nil {
			return nil, fmt.Errorf("the bundle's settings for the gateway: %w", err)
		}
		return r, nil
	})
}

// divide returns the user's words in a message, and the rest. If a mark is
// missing or repeated, pasted text could have placed it, so all is the rest.
func (r *reading) divide(text string) (words, rest string) {
	words = text
	var before, after string
	if mark := r.UserWords.After; mark != "" {
		if strings.Count(text, mark) != 1 {
			return "", strings.TrimSpace(text)
		}
		before, words, _ = strings.Cut(words, mark)
	}
	if mark := r.UserWords.Before; mark != "" {
		if strings.Count(text, mark) != 1 || !strings.Contains(words, mark) {
			return "", strings.TrimSpace(text)
		}
		words, after, _ = strings.Cut(words, mark)
	}
	return strings.TrimSpace(words), strings.TrimSpace(before + "\n" + after)
}

func (r *reading) isGreeting(m dialect.Message) bool {
	return m.Role == dialect.Assistant && len(m.Calls) == 0 &&
		slices.ContainsFunc(r.Greetings, func(greeting string) bool { return dialect.Digest(greeting) == dialect.Digest(m.Text) })
}

// maxYesBytes is the length of the longest reply that can be a plain yes.
const maxYesBytes = 200

// isYes reports whether a reply says yes and nothing else.
func (r *reading) isYes(reply string) (yes bool) {
	if len(reply) > maxYesBytes {
		return false
	}
	for rest := phrase(reply); rest != ""; {
		confirming, courteous := longestStart(rest, r.Confirms), longestStart(rest, r.Courtesies)
		if confirming == 0 && courteous == 0 {
			return false
		}
		yes, rest = yes || confirming > courteous, rest[max(confirming, courteous):]
	}
	return yes
}

// longestStart returns the length of the longest of phrases that text begins with.
func longestStart(text string, phrases []string) (length int) {
	for _, p := range phrases {
		if p = phrase(p); strings.HasPrefix(text, p) {
			length = max(length, len(p))
		}
	}
	return length
}

// phrase returns the words of a text in lower case, each with a space after it. A question mark is part of its word.
func phrase(text string) (words string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(".,!¡。，、！", r)
	}) {
		words += word + " "
	}
	return words
}

// confirmed returns the calls that the last reply asked about, if the request is the user's yes to it.
func (c *conversation) confirmed() []heldCall {
	answer := c.request.Messages[c.anchor+1:]
	if len(answer) != 1 || answer[0].Role != dialect.User || answer[0].Opaque {
		return nil
	}
	if words, _ := c.divide(answer[0].Text); !c.reading.isYes(words) {
		return nil
	}
	return c.found.Held
}
