package evidence

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	strict "github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/note"
)

// What a key signs. No key has two purposes.
const (
	ForCheckpoints  = "checkpoint"
	ForTasks        = "task"
	ForCertificates = "certificate"
)

// Purposes lists them in the order in which a new ledger enrols its keys.
var Purposes = []string{ForCheckpoints, ForTasks, ForCertificates}

// overlap is how long after a rotation a gate may still sign with the old key:
// the time to notice, and the skew between clocks.
const overlap = time.Minute

var base64url = base64.RawURLEncoding.Strict()

// Key is a public key and what the log says of it.
type Key struct {
	ID      string
	Purpose string
	Origin  string
	Public  ed25519.PublicKey
	Seq     int64     // the entry that enrolled it
	Retired time.Time // it signs nothing after this; zero while it is in force
	Revoked bool      // what it signed is no longer accepted
	// Endorsed says that the checkpoint key before it vouched for it.
	Endorsed bool
}

// KeyID is the key's RFC 7638 thumbprint.
func KeyID(public ed25519.PublicKey) string {
	sum := sha256.Sum256([]byte(`{"crv":"Ed25519","kty":"OKP","x":"` + base64url.EncodeToString(public) + `"}`))
	return base64url.EncodeToString(sum[:])
}

// NoteKey is the key as verifiers of signed notes take it, or "" if it is malformed.
func (k Key) NoteKey() string {
	text, _ := note.NewEd25519VerifierKey(k.Origin, k.Public)
	return text
}

// KeySet is a list of keys, oldest first. Its JSON form is a JWKS, without the revoked keys.
type KeySet []Key

// Current returns the key in force for a purpose.
func (s KeySet) Current(purpose string) (Key, bool) {
	for _, k := range slices.Backward(s) {
		if k.Purpose == purpose {
			return k, true
		}
	}
	return Key{}, false
}

// Find returns the key with that id, even if it is retired or revoked.
func (s KeySet) Find(id string) (Key, bool) {
	for _, k := range s {
		if k.ID == id {
			return k, true
		}
	}
	return Key{}, false
}

type jwk struct {
	Type      string `json:"kty"`
	Curve     string `json:"crv"`
	X         string `json:"x"`
	ID        string `json:"kid"`
	Use       string `json:"use"`
	Algorithm string `json:"alg"`
	Purpose   string `json:"purpose"`
	Origin    string `json:"origin"`
	Retired   int64  `json:"retired,omitempty"`
}

type jwks struct {
	Keys []jwk `json:"keys"`
}

// MarshalJSON writes the JWKS.
func (s KeySet) MarshalJSON() ([]byte, error) {
	set := jwks{Keys: []jwk{}}
	for _, k := range s {
		if k.Revoked {
			continue
		}
		j := jwk{"OKP", "Ed25519", base64url.EncodeToString(k.Public), k.ID, "sig", "EdDSA", k.Purpose, k.Origin, 0}
		if !k.Retired.IsZero() {
			j.Retired = k.Retired.Unix()
		}
		set.Keys = append(set.Keys, j)
	}
	return json.Marshal(set)
}

// UnmarshalJSON reads a JWKS, and skips keys that are not a ledger's.
func (s *KeySet) UnmarshalJSON(b []byte) error {
	var set jwks
	if err := strict.Unmarshal(b, &set); err != nil {
		return fmt.Errorf("not a JWKS: %w", err)
	}
	*s = nil
	for _, j := range set.Keys {
		if j.Type != "OKP" || j.Curve != "Ed25519" || !slices.Contains(Purposes, j.Purpose) {
			continue
		}
		public, err := parsePublic(j.X, j.ID)
		if err != nil {
			return err
		}
		k := Key{ID: j.ID, Purpose: j.Purpose, Origin: j.Origin, Public: public}
		if j.Retired != 0 {
			k.Retired = time.Unix(j.Retired, 0).UTC()
		}
		*s = append(*s, k)
	}
	if len(*s) == 0 {
		return errors.New("the JWKS has no key of a ledger")
	}
	return nil
}

func parsePublic(text, id string) (ed25519.PublicKey, error) {
	public, err := base64url.DecodeString(text)
	if err != nil || len(public) != ed25519.PublicKeySize || KeyID(public) != id {
		return nil, fmt.Errorf("key %q is not the Ed25519 key that its id names", id)
	}
	return public, nil
}
