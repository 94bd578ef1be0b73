package cert

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// A KeySet holds the public keys that a verifier trusts.
type KeySet struct{ byID map[string]publicKey }

type publicKey struct {
	Type  string `json:"kty"`
	Curve string `json:"crv"`
	X     string `json:"x"`
	ID    string `json:"kid"`

	// Each of these limits the key, if it is set.
	Purpose string `json:"purpose"`
	Origin  string `json:"origin"`
	Retired int64  `json:"retired"`

	key ed25519.PublicKey
}

// ParseKeys reads a JSON Web Key Set, as "groundwall keys" prints it. It skips
// keys that are not Ed25519.
func ParseKeys(jwks []byte) (*KeySet, error) {
	text, err := canon.Text(jwks)
	if err != nil {
		return nil, err
	}
	var file struct {
		Keys []publicKey `json:"keys"`
	}
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("not a JSON Web Key Set: %w", err)
	}
	set := &KeySet{byID: map[string]publicKey{}}
	for _, k := range file.Keys {
		if k.Type != "OKP" || k.Curve != "Ed25519" {
			continue
		}
		if k.key, err = base64.RawURLEncoding.DecodeString(k.X); err != nil || len(k.key) != ed25519.PublicKeySize {
			return nil, fmt.Errorf("key %q: x is not an Ed25519 public key", k.ID)
		}
		if _, taken := set.byID[k.ID]; taken || k.ID == "" {
			return nil, fmt.Errorf("key %q: each key needs a kid of its own", k.ID)
		}
		set.byID[k.ID] = k
	}
	if len(set.byID) == 0 {
		return nil, errors.New("the key set has no Ed25519 key")
	}
	return set, nil
}

func (s *KeySet) lookup(purpose string) KeyFunc {
	return func(kid string) (ed25519.PublicKey, error) {
		if k := s.byID[kid]; k.Purpose == "" || k.Purpose == purpose {
			return k.key, nil
		}
		return nil, nil
	}
}

// mayIssue checks the limits on the key that signed a token.
func (s *KeySet) mayIssue(kid, issuer string, issuedAt int64) error {
	switch k := s.byID[kid]; {
	case k.Origin != "" && k.Origin != issuer:
		return reject(WrongOrigin, "key %q signs for %q, not for %q", kid, k.Origin, issuer)
	case k.Retired != 0 && issuedAt > k.Retired:
		return reject(RetiredKey, "key %q was retired at %s, before it signed this", kid, timestamp(k.Retired))
	}
	return nil
}
