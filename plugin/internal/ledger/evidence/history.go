package evidence

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"

	strict "github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// Enrolment returns the body of the entry that enrols a key as the next leaf
// of a tree. The endorser is the checkpoint key in force, or nil if there is none.
func Enrolment(origin, purpose string, public ed25519.PublicKey, revoke bool, before *Tree, endorser ed25519.PrivateKey) record.Key {
	k := record.Key{
		Origin: origin, Purpose: purpose, ID: KeyID(public), Public: base64url.EncodeToString(public),
		Revoke: revoke, Root: before.Root().String(),
	}
	if endorser != nil {
		k.Endorsement = base64url.EncodeToString(ed25519.Sign(endorser, endorsed(k, before.Size())))
	}
	return k
}

// endorsed is the text that an endorsement signs. It holds the root, so that
// the holder of a new key cannot rewrite what came before it. No checkpoint
// begins like it, since an origin has no spaces.
func endorsed(k record.Key, seq int64) []byte {
	return fmt.Appendf(nil, "groundwall key v1\n%s\n%d\n%s\n%s\n%s\n%t\n", k.Origin, seq, k.Root, k.Purpose, k.Public, k.Revoke)
}

// With returns the set after a key entry, and the root that the entry says the
// log had before it. Given the key entries in order, it rebuilds the key history.
func (s KeySet) With(e Entry) (KeySet, tlog.Hash, error) {
	var body record.Key
	if err := strict.Unmarshal(e.Body, &body); err != nil {
		return s, tlog.Hash{}, fmt.Errorf("the key entry is unreadable: %w", err)
	}
	root, err := tlog.ParseHash(body.Root)
	if err != nil {
		return s, root, fmt.Errorf("the key entry's root: %w", err)
	}
	key, err := s.admit(body, e.Seq)
	if err != nil {
		return s, root, err
	}
	s = slices.Clone(s)
	for i := range s {
		if old := &s[i]; old.Purpose == key.Purpose {
			old.Revoked = old.Revoked || body.Revoke
			if old.Retired.IsZero() {
				old.Retired = e.Time.Add(overlap)
			}
		}
	}
	return append(s, key), root, nil
}

func (s KeySet) admit(body record.Key, seq int64) (Key, error) {
	public, err := parsePublic(body.Public, body.ID)
	if err != nil {
		return Key{}, err
	}
	key := Key{ID: body.ID, Purpose: body.Purpose, Origin: body.Origin, Public: public, Seq: seq, Endorsed: body.Endorsement != ""}
	if old, ok := s.Find(key.ID); ok {
		return Key{}, fmt.Errorf("key %s was enrolled before, as the %s key", key.ID, old.Purpose)
	}
	endorser, ok := s.Current(ForCheckpoints)
	signature, _ := base64url.DecodeString(body.Endorsement) // what is malformed does not verify
	switch {
	case !ok && (seq != 0 || key.Purpose != ForCheckpoints || key.Endorsed):
		return Key{}, errors.New("the log does not begin with a checkpoint key")
	case ok && key.Origin != endorser.Origin:
		return Key{}, fmt.Errorf("key %s is for another ledger, %s", key.ID, key.Origin)
	case !key.Endorsed && key.Purpose == ForCheckpoints:
	case !ed25519.Verify(endorser.Public, endorsed(body, seq), signature):
		return Key{}, fmt.Errorf("key %s is not endorsed by the checkpoint key in force", key.ID)
	}
	return key, nil
}

// Vouched reports whether the checkpoint key in force is one of trusted, or
// descends from one by endorsements. A key that was revoked vouches only for
// the successor that it endorsed.
func (s KeySet) Vouched(trusted KeySet) bool {
	vouched := false
	for _, k := range s {
		if k.Purpose == ForCheckpoints {
			t, ok := trusted.Find(k.ID)
			vouched = vouched && k.Endorsed || ok && t.Purpose == k.Purpose && t.Origin == k.Origin
		}
	}
	return vouched
}
