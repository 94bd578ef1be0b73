package ledger

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
)

// Derived data is what a process has worked out from private parts, and keeps so
// as not to work it out again. It is only a cache: what is damaged, or cannot be
// written, is missing. Each piece is a file, in the folder of the day on which
// it was last used, and a day's folder goes when the next day ends.
//
//	STATE/derived/2026-01-31/NAME
//
// A file is encrypted under the salts of the entries that it came from. To erase
// one of them therefore leaves it unreadable, on whichever machine it lies.
const derivedFolder = "derived"

// A Derivation names a piece of derived data.
type Derivation struct {
	// Method differs wherever the same entries could give other data.
	Method string
	From   []evidence.Salt
}

func (d Derivation) digest(purpose string) []byte {
	h := sha256.New()
	h.Write([]byte(purpose + "\x00" + d.Method + "\x00"))
	for _, salt := range d.From {
		h.Write(salt[:])
	}
	return h.Sum(nil)
}

func (d Derivation) file() string { return hex.EncodeToString(d.digest("name")[:16]) }

func (d Derivation) cipher() cipher.AEAD {
	block, _ := aes.NewCipher(d.digest("key")) // these fail only for a key of another length
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

// derivedDays returns the two folders that are in use.
func (l *Ledger) derivedDays() (today, yesterday string) {
	folder, now := filepath.Join(l.options.State, derivedFolder), l.now().UTC()
	return filepath.Join(folder, now.Format(time.DateOnly)), filepath.Join(folder, now.AddDate(0, 0, -1).Format(time.DateOnly))
}

// KeepDerived stores data, if it can.
func (l *Ledger) KeepDerived(d Derivation, data []byte) {
	l.expireDerived()
	today, _ := l.derivedDays()
	if os.MkdirAll(today, 0o700) == nil { // a file that is half written does not decrypt
		_ = os.WriteFile(filepath.Join(today, d.file()), d.cipher().Seal(nil, nil, data, nil), 0o600)
	}
}

// Derived returns what [Ledger.KeepDerived] has stored, or nil.
func (l *Ledger) Derived(d Derivation) []byte {
	today, yesterday := l.derivedDays()
	path := filepath.Join(today, d.file())
	sealed, err := os.ReadFile(path)
	if err != nil && os.MkdirAll(today, 0o700) == nil && os.Rename(filepath.Join(yesterday, d.file()), path) == nil {
		sealed, _ = os.ReadFile(path)
	}
	data, _ := d.cipher().Open(sealed[:0], nil, sealed, nil) // nil unless it is whole
	return data
}

func (l *Ledger) expireDerived() {
	today, yesterday := l.derivedDays()
	days, _ := os.ReadDir(filepath.Dir(today))
	for _, day := range days {
		if path := filepath.Join(filepath.Dir(today), day.Name()); path < yesterday {
			_ = os.RemoveAll(path)
		}
	}
}

// dropDerived removes all of this state folder's derived data.
func (l *Ledger) dropDerived() { _ = os.RemoveAll(filepath.Join(l.options.State, derivedFolder)) }
