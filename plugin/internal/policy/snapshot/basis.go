package snapshot

import (
	"fmt"
	"maps"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// Basis returns a digest of all in a stored snapshot that the answers of
// builtins depend on. Under two snapshots with one basis, a call has the same
// facts. They may differ in their Rego, thresholds, sources and exceptions.
func Basis(stored []byte) (string, error) {
	var f frozen
	if err := canon.Unmarshal(stored, &f); err != nil {
		return "", fmt.Errorf("stored snapshot: %w", err)
	}
	data := object(merge(f.Gate.Data, f.Bundle.Data), root)
	settings := maps.Clone(object(data, "settings"))
	suggest := object(settings, "thresholds")["suggest"]
	for _, regoOnly := range []string{"thresholds", "sources", "exceptions", "shadow", "grounding", "budgets"} {
		delete(settings, regoOnly)
	}
	basis := []any{f.Facts, f.Versions["encoder"], settings, suggest}
	for _, key := range hostOnly {
		basis = append(basis, data[key])
	}
	return canon.RoundedHash(basis)
}
