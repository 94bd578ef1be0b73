package metrics

import (
	"strings"
	"sync"
)

// How many tools, and how many pairs of a tool and a rule, get series of their own.
const (
	maxTools = 500
	maxRules = 2000
	// maxRuleBytes bounds a rule's id, which a bundle's Rego may make from anything.
	maxRuleBytes = 64
)

// What stands for a tool that is not pinned, whose name is the agent's own text, and for all past a limit.
const (
	unpinned = "(not pinned)"
	other    = "(other)"
)

// A quota admits the first keys that it is shown, and no later ones.
type quota struct {
	limit int

	mu       sync.Mutex
	admitted map[[2]string]bool
}

func newQuota(limit int) *quota { return &quota{limit: limit, admitted: map[[2]string]bool{}} }

func (q *quota) admits(tool, rule string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.admitted) < q.limit {
		q.admitted[[2]string{tool, rule}] = true
	}
	return q.admitted[[2]string{tool, rule}]
}

func ruleLabel(rule string) string {
	return strings.ToValidUTF8(rule[:min(len(rule), maxRuleBytes)], "")
}
