package snapshot

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/bundle"
	"github.com/open-policy-agent/opa/v1/keys"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// ReadSigned reads a bundle archive whose signature the public key must fit.
// The key is PEM text or the name of a file, as OPA takes it.
func ReadSigned(path, key, algorithm string) (*Source, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	const id = "auditor"
	keyConfig, err := keys.NewKeyConfig(key, algorithm, "")
	if err != nil {
		return nil, err
	}
	b, err := bundle.NewReader(f).
		WithBundleVerificationConfig(bundle.NewVerificationConfig(map[string]*bundle.KeyConfig{id: keyConfig}, id, "", nil)).
		Read()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	s := &Source{Name: path, Modules: map[string]string{}, Data: b.Data}
	for _, m := range b.Modules {
		s.Modules[strings.TrimPrefix(m.Path, "/")] = string(m.Raw)
	}
	return s, s.SetManifest(b.Manifest.Revision, b.Manifest.Metadata)
}

// Provenance says where the parts of a stored snapshot came from.
type Provenance struct {
	// Bundle is the one of the sources that the snapshot was made from, or nil.
	Bundle *Source
	// OurGate says that the rest is this release's own Rego and defaults.
	OurGate bool
}

// Trace holds a stored snapshot against the bundles that were published.
func Trace(stored []byte, published []*Source) (p Provenance, _ error) {
	var f frozen
	if err := canon.Unmarshal(stored, &f); err != nil {
		return p, fmt.Errorf("stored snapshot: %w", err)
	}
	for _, s := range published {
		if theirs, _, err := s.assemble(); err == nil && f.Bundle.equal(theirs.Bundle) {
			return Provenance{s, f.Gate.equal(theirs.Gate)}, nil
		}
	}
	return p, nil
}

// equal ignores the names of modules, which depend on how a bundle was loaded.
func (p part) equal(other part) bool {
	data, err := canon.Encode(p.Data)
	otherData, otherErr := canon.Encode(other.Data)
	return err == nil && otherErr == nil && bytes.Equal(data, otherData) &&
		slices.Equal(slices.Sorted(maps.Values(p.Modules)), slices.Sorted(maps.Values(other.Modules)))
}
