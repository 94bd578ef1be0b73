package cert

import (
	"fmt"
	"strings"
	"time"
)

// AttestationType is the typ header of an attestation.
const AttestationType = "groundwall-attestation+jwt"

// Attestation holds the claims with which someone other than a gate's
// operator vouches for one version of a registry. Times are Unix seconds.
type Attestation struct {
	Version         int    `json:"v"`
	Attester        string `json:"iss"`
	IssuedAt        int64  `json:"iat"`
	ExpiresAt       int64  `json:"exp"`
	RegistryVersion string `json:"registry_version"`
}

// attestation returns the first of the verifier's attestations that vouches
// for a registry version.
func (v *Verifier) attestation(version string, at time.Time) (*Attestation, error) {
	var causes strings.Builder
	for i, token := range v.Attestations {
		a, err := openAttestation(token, v.Attesters, at)
		switch {
		case err != nil:
			fmt.Fprintf(&causes, "; attestation %d: %v", i+1, err)
		case a.RegistryVersion != version:
			fmt.Fprintf(&causes, "; attestation %d is for another version", i+1)
		default:
			return a, nil
		}
	}
	return nil, reject(NotAttested, "no trusted attester vouches for registry version %s%s", version, &causes)
}

func openAttestation(token string, keys *KeySet, at time.Time) (*Attestation, error) {
	a := new(Attestation)
	kid, err := openClaims(token, AttestationType, keys.lookup("attestation"), a)
	if err != nil {
		return nil, err
	}
	if a.Attester == "" || a.IssuedAt <= 0 {
		return nil, reject(Malformed, "claim iss or iat is missing")
	}
	if err := keys.mayIssue(kid, a.Attester, a.IssuedAt); err != nil {
		return nil, err
	}
	if err := validAt("attestation", a.IssuedAt, a.ExpiresAt, at); err != nil {
		return nil, err
	}
	return a, nil
}
