// Package auth says who may open tasks, report results, settle held calls and
// watch the gate. Each role has a token file in the state folder, unless the
// company's identity provider is named.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/base/durable"
)

// Role is a kind of authority. The agent has none.
type Role string

// The roles.
const (
	Caller   Role = "caller"   // holds the user's words
	Executor Role = "executor" // runs tools, and reports their results
	Approver Role = "approver" // settles held calls
	Auditor  Role = "auditor"  // reads metrics and checkpoints
)

var roles = []Role{Caller, Executor, Approver, Auditor}

const minTokenBytes = 20

// Errors of [Checker.Check]. Any other means that it could not tell.
var (
	ErrUnauthenticated = errors.New("the credential is missing or not valid")
	ErrWrongRole       = errors.New("the credential is for another role")
)

// Identity is whoever presented a credential.
type Identity struct {
	Name string
	// Claims are those of the identity provider's token, if there was one.
	Claims map[string]any
}

// Checker checks credentials. It may be used concurrently.
type Checker interface {
	// Check returns the holder of a bearer credential, if they have role.
	Check(ctx context.Context, credential string, role Role) (Identity, error)
}

// New returns the checker that the settings ask for. Token files that do not
// exist yet are made.
func New(c config.Config) (Checker, error) {
	if c.Identity.Issuer != "" {
		return &provider{Identity: c.Identity, keys: keySet{source: c.Identity.JWKS}}, nil
	}
	files := tokenFiles{}
	for _, role := range roles {
		token, err := ReadToken(TokenPath(c.State, role))
		if errors.Is(err, fs.ErrNotExist) {
			token, err = makeToken(TokenPath(c.State, role))
		}
		if err != nil {
			return nil, err
		}
		files[role] = sha256.Sum256([]byte(token))
	}
	return files, nil
}

// Examine returns why [New]'s checker could not check credentials. It makes no file.
func Examine(ctx context.Context, c config.Config) error {
	if c.Identity.Issuer != "" {
		if err := (&keySet{source: c.Identity.JWKS}).fetch(ctx); err != nil {
			return fmt.Errorf("the identity provider's keys: %w", err)
		}
		return nil
	}
	for _, role := range roles {
		if _, err := ReadToken(TokenPath(c.State, role)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// TokenPath returns the file that holds a role's credential.
func TokenPath(state string, role Role) string { return filepath.Join(state, string(role)+".token") }

// ReadToken reads a credential from a file.
func ReadToken(path string) (string, error) {
	text, err := os.ReadFile(path)
	if err == nil {
		text, err = canon.Text(text)
	}
	token := strings.TrimSpace(string(text))
	if err == nil && len(token) < minTokenBytes {
		err = fmt.Errorf("%s holds fewer than %d characters; delete it to have a new one made", path, minTokenBytes)
	}
	return token, err
}

// makeToken writes a new credential. If another process is quicker, that one's counts.
func makeToken(path string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	if err := durable.Create(path, []byte(rand.Text()+rand.Text())); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return ReadToken(path)
}

type tokenFiles map[Role][sha256.Size]byte

func (files tokenFiles) Check(_ context.Context, credential string, role Role) (Identity, error) {
	given, refusal := sha256.Sum256([]byte(credential)), ErrUnauthenticated
	for holder, want := range files {
		if subtle.ConstantTimeCompare(given[:], want[:]) != 1 {
			continue
		}
		if holder == role {
			return Identity{Name: string(role) + ".token"}, nil
		}
		refusal = ErrWrongRole
	}
	return Identity{}, fmt.Errorf("%w: this needs the %s's", refusal, role)
}
