package auth

import (
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
)

func TestAProviderThatHangsStopsNoKnownKey(t *testing.T) {
	public, _, _ := ed25519.GenerateKey(nil)
	text, _ := json.Marshal(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: public, KeyID: "k"}}})
	s := &keySet{source: filepath.Join(t.TempDir(), "keys.json")}
	_ = os.WriteFile(s.source, append([]byte("\ufeff"), text...), 0o600)
	if keys, err := s.with(t.Context(), "k"); len(keys) != 1 {
		t.Fatalf("from a file that Windows saved: %v", err)
	}

	asked, answer, done := make(chan struct{}), make(chan struct{}), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		close(asked)
		<-answer
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer server.Close()
	s.source, s.tried, s.latest.Load().at = server.URL, time.Time{}, time.Now().Add(-2*keysFreshFor)
	go func() {
		defer close(done)
		_, _ = s.with(t.Context(), "unknown")
	}()
	<-asked
	if keys, err := s.with(t.Context(), "k"); len(keys) != 1 {
		t.Errorf("during the fetch: %v", err)
	}
	close(answer)
	<-done

	// Had the known key waited, the fetch would have ended by its time limit.
	s.latest.Load().at = time.Now().Add(-2 * keysGoodFor)
	if keys, err := s.with(t.Context(), "k"); keys != nil || !strings.Contains(fmt.Sprint(err), "502") {
		t.Errorf("when it is too old: %v, %v", keys, err)
	}
}

func TestDiscoveryNamesWhatIsWrong(t *testing.T) {
	for body, want := range map[string]string{
		`<html>`:             "cannot be read",
		`{"issuer":"other"}`: "token_endpoint",
		`{"issuer":"other","authorization_endpoint":"a","token_endpoint":"t"}`: `the issuer "other"`,
		strings.Repeat(" ", maxFetchBytes+1):                                   "limit of 1 MiB",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }))
		if _, err := Discover(t.Context(), server.URL); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40s: %v", body, err)
		}
		server.Close()
	}
}
