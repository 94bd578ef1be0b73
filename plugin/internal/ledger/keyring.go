package ledger

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/groundwall/groundwall/plugin/internal/base/durable"
	"github.com/groundwall/groundwall/plugin/internal/base/keyfile"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
)

// keyring finds private keys among the *.pem files of a folder. Names matter
// only on first use; after that the log says which key is in force.
type keyring struct {
	folder string
	known  sync.Map // key id to ed25519.PrivateKey
}

func public(key ed25519.PrivateKey) ed25519.PublicKey {
	return ed25519.PublicKey(key[ed25519.SeedSize:])
}

// private returns the private half of key.
func (r *keyring) private(key evidence.Key) (ed25519.PrivateKey, error) {
	if found, ok := r.known.Load(key.ID); ok {
		return found.(ed25519.PrivateKey), nil // nothing else is stored
	}
	all, unreadable := r.all()
	for _, found := range all {
		if public(found).Equal(key.Public) {
			r.known.Store(key.ID, found)
			return found, nil
		}
	}
	missing := fmt.Errorf("the ledger's %s key %s is not in %s: every gate on one ledger needs the same `keys`", key.Purpose, key.ID, r.folder)
	return nil, errors.Join(missing, unreadable)
}

// all returns the keys by file name, and why the other files could not be read.
func (r *keyring) all() (map[string]ed25519.PrivateKey, error) {
	files, err := os.ReadDir(r.folder)
	if errors.Is(err, os.ErrNotExist) {
		err = nil
	}
	keys := map[string]ed25519.PrivateKey{}
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), ".pem") {
			continue
		}
		key, bad := keyfile.Read(filepath.Join(r.folder, file.Name()))
		if bad == nil {
			keys[file.Name()] = key
		}
		err = errors.Join(err, bad)
	}
	return keys, err
}

// first returns the key in PURPOSE.pem, which it makes if it is missing.
func (r *keyring) first(purpose string) (ed25519.PrivateKey, error) {
	path := filepath.Join(r.folder, purpose+".pem")
	if key, err := keyfile.Read(path); !errors.Is(err, os.ErrNotExist) {
		return key, err
	}
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	if err := r.save(purpose+".pem", key); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, fmt.Errorf("%s is missing and cannot be made: %w", path, err)
	}
	return keyfile.Read(path)
}

// keep makes sure that the folder has key, under any name.
func (r *keyring) keep(purpose string, key ed25519.PrivateKey) error {
	all, _ := r.all()
	for _, found := range all {
		if found.Equal(key) {
			return nil
		}
	}
	if err := r.save(purpose+"-"+evidence.KeyID(public(key))[:12]+".pem", key); err != nil {
		return fmt.Errorf("cannot add a key to %s (if it is mounted, put the key there and name it with --key): %w", r.folder, err)
	}
	return nil
}

// copyTo gives another folder every key that it lacks.
func (r *keyring) copyTo(other *keyring) error {
	all, err := r.all()
	for name, key := range all {
		saved := other.save(name, key)
		if errors.Is(saved, os.ErrExist) {
			saved = other.keep("restored", key)
		}
		err = errors.Join(err, saved)
	}
	return err
}

func (r *keyring) save(name string, key ed25519.PrivateKey) error {
	if err := durable.MakeFolder(r.folder, 0o700); err != nil {
		return err
	}
	return keyfile.Create(filepath.Join(r.folder, name), key)
}
