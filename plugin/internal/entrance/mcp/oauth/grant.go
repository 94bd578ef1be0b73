package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/groundwall/groundwall/plugin/internal/base/durable"
)

// A grant is what a sign-in leaves behind. Its zero value is no sign-in.
type grant struct {
	Resource     string           `json:"resource"`
	Scopes       []string         `json:"scopes"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	TokenURL     string           `json:"token_url"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	Token        oauth2.Token     `json:"token"`
}

func readGrant(path string) (g grant, _ error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return g, nil
	} else if err != nil {
		return g, err
	}
	if json.Unmarshal(text, &g) != nil {
		return grant{}, fmt.Errorf("%s is damaged: delete it, and sign in again", path)
	}
	return g, nil
}

func (g grant) write(path string) error {
	text, err := json.Marshal(g) //nolint:gosec // The file is there to keep the secrets.
	if err != nil {
		return err
	}
	return durable.Replace(path, text, 0o600)
}

func (g grant) expired() bool { return !g.Token.Expiry.IsZero() && time.Now().After(g.Token.Expiry) }

// errLapsed means that only a person can get another token.
var errLapsed = errors.New("the sign-in has lapsed")

// refreshed returns g with a new token. MCP has the request name its resource,
// which [oauth2.Config] cannot.
func (g grant) refreshed(ctx context.Context) (grant, error) {
	if g.Token.RefreshToken == "" {
		return g, errLapsed
	}
	request := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Token.RefreshToken}, "resource": {g.Resource}},
	}
	token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode <= 403 {
		return g, errLapsed
	} else if err != nil {
		return g, fmt.Errorf("cannot refresh the sign-in: %.300w", err)
	}
	token.RefreshToken = cmp.Or(token.RefreshToken, g.Token.RefreshToken)
	g.Token = *token
	return g, nil
}
