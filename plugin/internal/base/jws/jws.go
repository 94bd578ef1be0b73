// Package jws signs and opens the one kind of JSON Web Signature (RFC 7515)
// that Groundwall uses: compact, Ed25519, with a key id and an explicit type.
//
// A token has one spelling. Padding, white space and stray bits in its base64
// are refused, so two different strings never carry the same signature.
package jws

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxSize is the length of the longest token, in bytes. It fits the header
// limits of common proxies.
const MaxSize = 4000

const algorithm = "EdDSA"

// The ways in which a token fails to open.
var (
	ErrMalformed  = errors.New("malformed token")
	ErrUnknownKey = errors.New("signed by unknown key")
	ErrForged     = errors.New("the signature does not match")
)

var encoding = base64.RawURLEncoding.Strict()

type header struct {
	Algorithm string         `json:"alg"`
	KeyID     string         `json:"kid"`
	Type      string         `json:"typ"`
	Critical  jsontext.Value `json:"crit,omitzero"`
}

// Sign returns claims, as JSON, in a token of the given type.
func Sign(typ, kid string, key ed25519.PrivateKey, claims any) (string, error) {
	head, err := json.Marshal(header{Algorithm: algorithm, KeyID: kid, Type: typ})
	if err != nil {
		return "", fmt.Errorf("header of %s: %w", typ, err)
	}
	payload, err := json.Marshal(claims, json.Deterministic(true))
	if err != nil {
		return "", fmt.Errorf("claims of %s: %w", typ, err)
	}
	size := encoding.EncodedLen(len(head)) + encoding.EncodedLen(len(payload)) + encoding.EncodedLen(ed25519.SignatureSize) + 2
	if size > MaxSize {
		return "", fmt.Errorf("%s would take %d bytes, and the limit is %d", typ, size, MaxSize)
	}
	token := encoding.AppendEncode(make([]byte, 0, size), head)
	token = encoding.AppendEncode(append(token, '.'), payload)
	signature := ed25519.Sign(key, token)
	return string(encoding.AppendEncode(append(token, '.'), signature)), nil
}

// Open checks that token has the given type and is signed by the key that it
// names, and only then decodes its payload into claims. Member names are
// case-sensitive, a repeated one is refused and an unknown one is ignored.
//
// The lookup returns a nil key for an id that it does not know. An error from
// it is returned as it is; any other wraps one of this package's errors.
func Open(token, typ string, lookup func(kid string) (ed25519.PublicKey, error), claims any) (kid string, err error) {
	head, payload, signature, err := split(token)
	if err != nil {
		return "", err
	}
	var h header
	if err := json.Unmarshal(head, &h); err != nil {
		return "", fmt.Errorf("%w: header: %w", ErrMalformed, err)
	}
	switch {
	case h.Algorithm != algorithm:
		return "", fmt.Errorf("%w: alg is %.40q, not %s", ErrMalformed, h.Algorithm, algorithm)
	case h.Type != typ:
		return "", fmt.Errorf("%w: typ is %.40q, not %s", ErrMalformed, h.Type, typ)
	case h.KeyID == "":
		return "", fmt.Errorf("%w: the header has no kid", ErrMalformed)
	case h.Critical != nil:
		return "", fmt.Errorf("%w: no crit extension is supported", ErrMalformed)
	}

	key, err := lookup(h.KeyID)
	if err != nil {
		return "", err
	}
	if len(key) != ed25519.PublicKeySize {
		return "", fmt.Errorf("%w %.64q", ErrUnknownKey, h.KeyID)
	}
	if signed := token[:strings.LastIndexByte(token, '.')]; !ed25519.Verify(key, []byte(signed), signature) {
		return "", ErrForged
	}
	if err := json.Unmarshal(payload, claims); err != nil {
		return "", fmt.Errorf("%w: claims: %w", ErrMalformed, err)
	}
	return h.KeyID, nil
}

func split(token string) (head, payload, signature []byte, err error) {
	if len(token) > MaxSize {
		return nil, nil, nil, fmt.Errorf("%w: %d bytes, and the limit is %d", ErrMalformed, len(token), MaxSize)
	}
	parts := strings.Split(token, ".")
	// Even the strict decoder skips line breaks.
	if len(parts) != 3 || strings.ContainsAny(token, "\r\n") {
		return nil, nil, nil, fmt.Errorf("%w: a compact JWS is one line with three parts", ErrMalformed)
	}
	var decoded [3][]byte
	for i, part := range parts {
		if decoded[i], err = encoding.DecodeString(part); err != nil {
			return nil, nil, nil, fmt.Errorf("%w: part %d is not base64url without padding", ErrMalformed, i+1)
		}
	}
	return decoded[0], decoded[1], decoded[2], nil
}
