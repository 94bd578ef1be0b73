package ground

// FactsVersion is the version of the facts that this package gives the gate's
// Rego. Raise it whenever one changes its shape or its meaning: a snapshot
// records it, and decides no new call with facts of another version.
const FactsVersion = 1

// Warnings returns a sentence for each setting and word list of the bundle
// that no longer has a meaning.
func (ix *Index) Warnings() []string { return nil }

// Size returns about how many bytes the analysis holds. The gate asks after
// each decision that used r, so it must be cheap.
//
// The gate keeps no second copy of a result: once [Reader.Read] has succeeded
// on a story, later stories have a nil Value in each result that it had.
func (r *Reader) Size() int {
	const bytesPerTurn, bytesPerByteRead = 4 << 10, 25
	r.mu.RLock()
	defer r.mu.RUnlock()
	return len(r.request.turns)*bytesPerTurn + r.history.bytes*bytesPerByteRead
}
