package gate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/jws"
)

const (
	tokenType    = "groundwall-task+jwt"
	tokenVersion = 1
	cachedTokens = 8 << 10
)

// tokenClaims is the payload of a task token.
type tokenClaims struct {
	Version   int    `json:"v"`
	Origin    string `json:"iss"`
	Task      string `json:"sub"`
	ExpiresAt int64  `json:"exp"`

	kid string
}

func (g *Gate) signToken(ctx context.Context, id string, expires time.Time) (string, error) {
	kid, key, err := g.ledger.Signer(ctx, "task")
	if err != nil {
		return "", err
	}
	return jws.Sign(tokenType, kid, key, tokenClaims{Version: tokenVersion, Origin: g.ledger.Origin(), Task: id, ExpiresAt: expires.Unix()})
}

// taskOf returns the task that a token names, or nil if there is no token.
// Whether the task is still open is for its history to say.
func (g *Gate) taskOf(ctx context.Context, token string) (*task, error) {
	if token == "" {
		return nil, nil
	}
	lookup := g.publicKey(ctx, "task")
	// A signature is checked once. Its key may be revoked at any time.
	if claims, ok := g.tokens.Get(token); ok {
		if key, err := lookup(claims.kid); err == nil && key != nil {
			return g.task(ctx, claims.Task)
		}
	}
	var claims tokenClaims
	kid, err := jws.Open(token, tokenType, lookup, &claims)
	switch {
	case errors.Is(err, jws.ErrMalformed), errors.Is(err, jws.ErrUnknownKey), errors.Is(err, jws.ErrForged):
		return nil, fmt.Errorf("%w: the task token is not valid: %w", ErrNoTask, err)
	case err != nil:
		return nil, err
	case claims.Version != tokenVersion || claims.Origin != g.ledger.Origin():
		return nil, fmt.Errorf("%w: the task token is from another ledger, or a newer groundwall", ErrNoTask)
	}
	claims.kid = kid
	g.tokens.Set(token, claims)
	return g.task(ctx, claims.Task)
}

// Principal returns whom the task of a token acts for, or "" if there is no token.
func (g *Gate) Principal(ctx context.Context, token string) (string, error) {
	t, err := g.taskOf(ctx, token)
	if t == nil {
		return "", err
	}
	return t.current.Load().principal, nil
}
