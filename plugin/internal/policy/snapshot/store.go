package snapshot

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/bundle"
	"github.com/open-policy-agent/opa/v1/storage"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// ErrNoBundle means that OPA has nothing under the root groundwall.
var ErrNoBundle = errors.New("no bundle has the root groundwall")

// FromStore returns the policy that OPA has activated. It takes only what a
// bundle owns, since anything else could be rewritten through OPA's API. With
// an error, the source is nil or has only its name.
func FromStore(ctx context.Context, store storage.Store) (*Source, error) {
	txn, err := store.NewTransaction(ctx)
	if err != nil {
		return nil, err
	}
	defer store.Abort(ctx, txn)
	r := storeReader{store, txn}

	s := &Source{Modules: map[string]string{}, Data: map[string]any{}}
	if err := r.copyData(ctx, root, s.Data); err != nil {
		return nil, err
	} else if s.Data[root] == nil {
		return nil, ErrNoBundle
	}
	if s.Name, err = r.owner(ctx, root); err != nil {
		return nil, err
	}
	for _, other := range slices.DeleteFunc(s.Roots(), func(name string) bool { return name == root }) {
		_, err := r.owner(ctx, other)
		if err := errors.Join(err, r.copyData(ctx, other, s.Data)); err != nil {
			return s, err
		}
	}
	revision, revisionErr := bundle.ReadBundleRevisionFromStore(ctx, store, txn, s.Name)
	metadata, metadataErr := bundle.ReadBundleMetadataFromStore(ctx, store, txn, s.Name)
	return s, errors.Join(revisionErr, metadataErr, s.SetManifest(revision, metadata), r.copyModules(ctx, s))
}

type storeReader struct {
	store storage.Store
	txn   storage.Transaction
}

// owner returns the bundle that owns the whole of a root.
func (r storeReader) owner(ctx context.Context, name string) (string, error) {
	bundles, err := bundle.ReadBundleNamesFromStore(ctx, r.store, r.txn)
	if err != nil && !storage.IsNotFound(err) {
		return "", err
	}
	for _, candidate := range bundles {
		roots, err := bundle.ReadBundleRootsFromStore(ctx, r.store, r.txn, candidate)
		if err != nil {
			return "", err
		}
		if slices.Contains(roots, name) || slices.Contains(roots, "") {
			return candidate, nil
		}
	}
	return "", fmt.Errorf("no one bundle owns data.%s, so OPA's API could change it: load it as a bundle with that root", name)
}

// copyData copies a root, which the store may change in place once the transaction ends.
func (r storeReader) copyData(ctx context.Context, name string, into map[string]any) error {
	v, err := r.store.Read(ctx, r.txn, storage.Path{name})
	if storage.IsNotFound(err) {
		return nil
	}
	if value, ok := v.(ast.Value); ok {
		v, err = ast.JSON(value)
	}
	if err != nil {
		return err
	}
	text, err := canon.Encode(v)
	if err == nil {
		into[name], err = canon.ParseDocument(text)
	}
	return err
}

func (r storeReader) copyModules(ctx context.Context, s *Source) error {
	ids, err := r.store.ListPolicies(ctx, r.txn)
	if err != nil {
		return err
	}
	for _, id := range ids {
		text, err := r.store.GetPolicy(ctx, r.txn, id)
		if err != nil {
			return err
		}
		// OPA puts the bundle's name before a module's path.
		name, ours := strings.CutPrefix(path.Clean(id), path.Clean(s.Name)+"/")
		if ours && strings.HasPrefix(name, root+"/") || slices.Contains(s.Roots(), rootOf(text)) {
			s.Modules[name] = string(text)
		}
	}
	return nil
}

// rootOf returns the first name of a module's package. The rest of a module
// that is not ours may be in another version of Rego.
func rootOf(text []byte) string {
	for _, version := range []ast.RegoVersion{ast.RegoV1, ast.RegoV0} {
		if m, err := ast.ParseModuleWithOpts("", string(text), ast.ParserOptions{RegoVersion: version}); err == nil {
			return names(m.Package.Path)[1]
		}
	}
	return ""
}
