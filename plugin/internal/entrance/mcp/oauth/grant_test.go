package oauth

import (
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
)

func TestAFrozenSignInStillCounts(t *testing.T) {
	const server = "https://shop.example/mcp"
	want := grant{server, []string{"read"}, "client", "secret", "https://login.example/token", oauth2.AuthStyleInParams,
		oauth2.Token{AccessToken: "access", TokenType: "Bearer", RefreshToken: "refresh", Expiry: time.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC)}}
	state := filepath.Join(harness.Frozen(t, "desktop-1"), "state")
	got, err := SignIn(upstream.Endpoint{URL: server}, Options{State: state}).Transport.(*Account).current(t.Context())
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}
