package auth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

const (
	keysFreshFor = 5 * time.Minute  // then they are fetched again
	keysGoodFor  = time.Hour        // while the provider cannot be reached
	fetchAtMost  = 10 * time.Second // apart, however many unknown keys are tried
)

// A keySet follows the signing keys in a file or at a URL.
type keySet struct {
	source string
	latest atomic.Pointer[fetchedKeys]

	fetching sync.Mutex
	tried    time.Time
	failure  error
}

type fetchedKeys struct {
	jose.JSONWebKeySet
	at time.Time
}

// with returns the keys with an id, or all of them for a token that names none.
// Whoever has a key that is still good never waits for another's fetch.
func (s *keySet) with(ctx context.Context, kid string) ([]jose.JSONWebKey, error) {
	switch keys, age := s.known(kid); {
	case len(keys) == 0:
		s.fetching.Lock()
	case age <= keysFreshFor || !s.fetching.TryLock():
		return keys, nil
	}
	defer s.fetching.Unlock()
	if time.Since(s.tried) > fetchAtMost {
		s.tried = time.Now()
		s.failure = s.fetch(context.WithoutCancel(ctx)) // others may be waiting for it
	}
	keys, age := s.known(kid)
	if age > keysGoodFor {
		return nil, s.failure
	}
	return keys, nil
}

// known returns no key that is older than [keysGoodFor].
func (s *keySet) known(kid string) (_ []jose.JSONWebKey, age time.Duration) {
	latest := cmp.Or(s.latest.Load(), new(fetchedKeys))
	switch age = time.Since(latest.at); {
	case age > keysGoodFor:
		return nil, age
	case kid == "":
		return latest.Keys, age
	}
	return latest.Key(kid), age
}

func (s *keySet) fetch(ctx context.Context) error {
	text, err := s.read(ctx)
	if err != nil {
		return err
	}
	var set struct{ Keys []json.RawMessage }
	if err := json.Unmarshal(text, &set); err != nil {
		return fmt.Errorf("not a JWKS: %w", err)
	}
	found := &fetchedKeys{at: time.Now()}
	for _, text := range set.Keys { // one key of an unknown type does not spoil the rest
		var key jose.JSONWebKey
		if key.UnmarshalJSON(text) == nil && key.IsPublic() && key.Use != "enc" {
			found.Keys = append(found.Keys, key)
		}
	}
	if len(found.Keys) == 0 {
		return errors.New("the JWKS has no public signing key")
	}
	s.latest.Store(found)
	return nil
}

func (s *keySet) read(ctx context.Context) ([]byte, error) {
	if strings.Contains(s.source, "://") {
		return get(ctx, s.source)
	}
	text, err := os.ReadFile(s.source)
	if err != nil {
		return nil, err
	}
	return canon.Text(text)
}
