// Package cert reads and verifies Groundwall certificates. It needs neither
// OPA nor the network, so a tool server or an auditor can import it alone.
//
// A certificate says that a gate authorised one call, to one reviewed tool,
// on stated evidence. It is a compact JWS, specified in docs/reference/certificate.md.
// Version 1 stays readable for good.
//
// Start with [Verifier]. [Open] is its first step alone: signature and time.
// Neither proves that a certificate is unspent, which only the ledger knows.
package cert

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/groundwall/groundwall/plugin/internal/base/jws"
)

const (
	// Type is the typ header of a certificate.
	Type = "groundwall-certificate+jwt"
	// Version is the version of the claims that this package reads.
	Version = 1
	// MaxSpans is the most spans that a trace holds. It keeps a certificate
	// under 4 KB whatever the task.
	MaxSpans = 8

	// clockSkew is how far an issuer's clock may run ahead of a verifier's.
	clockSkew = 60
	// maxInteger is the largest integer that every JSON reader holds exactly.
	maxInteger = 1<<53 - 1
)

// Certificate holds a certificate's claims. Times are Unix seconds.
type Certificate struct {
	Version   int    `json:"v"`
	Origin    string `json:"iss"` // of the ledger
	Action    string `json:"jti"`
	IssuedAt  int64  `json:"iat"`
	ExpiresAt int64  `json:"exp"`

	Task            Task       `json:"task,omitzero"` // zero for a call without a task
	Capability      Capability `json:"capability"`
	Evidence        Evidence   `json:"evidence"`
	ArgumentsDigest string     `json:"arguments_digest"`
	Snapshot        string     `json:"snapshot"` // hash of the policy that decided
	Authority       Authority  `json:"authority"`
}

// Task names the task of a call, and binds its first Turns turns.
type Task struct {
	ID          string `json:"id"`
	Turns       int    `json:"turns"`
	ContextHash string `json:"context_hash"`
}

// Capability is the reviewed tool that may run.
type Capability struct {
	Name            string `json:"name"` // server/name
	BehaviorHash    string `json:"behavior_hash"`
	RegistryVersion string `json:"registry_version"`
}

// Evidence says what linked the call to the user's words.
type Evidence struct {
	Grounding  string  `json:"grounding"` // balanced, strict or off
	Mode       string  `json:"mode"`      // the kind of match
	Confidence float64 `json:"confidence"`
	Trace      []Span  `json:"trace"`
	History    string  `json:"history"`            // complete, partial or unseen
	Approval   string  `json:"approval,omitempty"` // set if a person approved the call
}

// Span is the UTF-8 bytes [Start, End) of a turn. Turns count from zero.
type Span struct {
	Turn  int    `json:"turn"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	Mode  string `json:"mode"`
}

// Authority is the ledger entry that records the decision.
type Authority struct {
	Seq  int64  `json:"seq"`
	Hash string `json:"hash"`
}

// A KeyFunc returns the public key with the given id, or nil if there is none.
// An error means that it could not tell.
type KeyFunc func(kid string) (ed25519.PublicKey, error)

// Open returns the certificate in token, if a known key signed it and it is
// valid at the given time. An error is a [*Rejection], or comes from key.
func Open(token string, key KeyFunc, at time.Time) (*Certificate, error) {
	c, _, err := decode(token, key)
	if err != nil {
		return nil, err
	}
	if err := validAt("certificate", c.IssuedAt, c.ExpiresAt, at); err != nil {
		return nil, err
	}
	return c, nil
}

func decode(token string, key KeyFunc) (c *Certificate, kid string, err error) {
	// Out of range, so that a missing number is noticed.
	c = &Certificate{Evidence: Evidence{Confidence: -1}, Authority: Authority{Seq: -1}}
	if kid, err = openClaims(token, Type, key, c); err != nil {
		return nil, "", err
	}
	if claim := c.invalidClaim(); claim != "" {
		return nil, "", reject(Malformed, "claim %s is missing or out of range", claim)
	}
	return c, kid, nil
}

// openClaims reads the version before the rest, whose shape depends on it.
func openClaims(token, typ string, key KeyFunc, claims any) (kid string, err error) {
	var payload jsontext.Value
	switch kid, err = jws.Open(token, typ, key, &payload); {
	case errors.Is(err, jws.ErrMalformed):
		return "", reject(Malformed, "%v", err)
	case errors.Is(err, jws.ErrUnknownKey):
		return "", reject(UnknownKey, "%v", err)
	case errors.Is(err, jws.ErrForged):
		return "", reject(BadSignature, "%v", err)
	case err != nil:
		return "", fmt.Errorf("look up the signing key: %w", err)
	}
	var head struct {
		Version int64 `json:"v"`
	}
	if err := json.Unmarshal(payload, &head); err != nil || head.Version < 1 {
		return "", reject(Malformed, "claim v is not a version number")
	}
	if head.Version != Version {
		return "", reject(UnsupportedVersion, "the claims have version %d, and this verifier reads %d", head.Version, Version)
	}
	if err := json.Unmarshal(payload, claims); err != nil {
		return "", reject(Malformed, "claims: %v", err)
	}
	return kid, nil
}

// invalidClaim names the first claim that the specification does not allow.
func (c *Certificate) invalidClaim() string {
	e := c.Evidence
	for _, claim := range []struct {
		name  string
		valid bool
	}{
		{"iss", c.Origin != ""},
		{"jti", c.Action != ""},
		{"iat", c.IssuedAt > 0},
		{"exp", c.ExpiresAt > c.IssuedAt && c.ExpiresAt <= maxInteger},
		{"task", c.Task == Task{} || c.Task.ID != "" && c.Task.Turns >= 0 && c.Task.ContextHash != ""},
		{"capability.name", c.Capability.Name != ""},
		{"capability.behavior_hash", c.Capability.BehaviorHash != ""},
		{"capability.registry_version", c.Capability.RegistryVersion != ""},
		{"evidence.grounding", e.Grounding != ""},
		{"evidence.mode", e.Mode != ""},
		{"evidence.confidence", e.Confidence >= 0 && e.Confidence <= 1},
		{"evidence.trace", validTrace(e.Trace, c.Task.Turns)},
		{"evidence.history", e.History != ""},
		{"arguments_digest", c.ArgumentsDigest != ""},
		{"snapshot", c.Snapshot != ""},
		{"authority", c.Authority.Seq >= 0 && c.Authority.Hash != ""},
	} {
		if !claim.valid {
			return claim.name
		}
	}
	return ""
}

func validTrace(trace []Span, turns int) bool {
	for _, s := range trace {
		if s.Turn < 0 || s.Turn >= turns || s.Start < 0 || s.End < s.Start || s.Mode == "" {
			return false
		}
	}
	return len(trace) <= MaxSpans
}

func validAt(what string, issuedAt, expiresAt int64, at time.Time) error {
	switch now := at.Unix(); {
	case now >= expiresAt:
		return reject(Expired, "the %s expired at %s", what, timestamp(expiresAt))
	case now < issuedAt-clockSkew:
		return reject(NotYetValid, "the %s is not valid before %s", what, timestamp(issuedAt))
	}
	return nil
}

func timestamp(seconds int64) string { return time.Unix(seconds, 0).UTC().Format(time.RFC3339) }
