package cert

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// A Salt keys the digests of one task, so that nobody can find an amount or a
// request by guessing at its digest. As text it is base64url without padding.
type Salt [32]byte

// ParseSalt reads a salt from its text.
func ParseSalt(text string) (Salt, error) {
	var s Salt
	err := s.UnmarshalText([]byte(text))
	return s, err
}

func (s Salt) String() string { return base64.RawURLEncoding.EncodeToString(s[:]) }

// MarshalText implements [encoding.TextMarshaler].
func (s Salt) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Salt) UnmarshalText(text []byte) error {
	b, err := base64.RawURLEncoding.Strict().AppendDecode(nil, text)
	if err != nil || len(b) != len(s) {
		return errors.New("a salt is 32 bytes in base64url without padding")
	}
	copy(s[:], b)
	return nil
}

// Arguments derives the arguments salt from a task's salt. It lets a tool
// server check a call's arguments, and tells it nothing of the user's words.
func (s Salt) Arguments() Salt { return s.mac([]byte("arguments")) }

// ArgumentsDigest returns the arguments_digest claim for a call's arguments.
// Its key is the arguments salt, not the task's salt.
func ArgumentsDigest(argumentsSalt Salt, arguments map[string]any) (string, error) {
	if arguments == nil {
		arguments = map[string]any{}
	}
	return argumentsSalt.digest(arguments)
}

// ContextHash returns the task.context_hash claim for a task's principal and
// the text of its turns so far.
func ContextHash(taskSalt Salt, principal string, turns []string) (string, error) {
	texts := make([]any, len(turns))
	for i, text := range turns {
		texts[i] = text
	}
	return taskSalt.mac([]byte("context")).digest(map[string]any{"principal": principal, "turns": texts})
}

func (s Salt) digest(v any) (string, error) {
	b, err := canon.Marshal(v)
	if err != nil {
		return "", fmt.Errorf("canonical JSON for a digest: %w", err)
	}
	sum := s.mac(b)
	return "hmac-sha256:" + hex.EncodeToString(sum[:]), nil
}

func (s Salt) mac(message []byte) Salt {
	h := hmac.New(sha256.New, s[:])
	h.Write(message)
	return Salt(h.Sum(nil))
}
