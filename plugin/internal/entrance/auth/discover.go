package auth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

const (
	fetchTimeout  = 5 * time.Second
	maxFetchBytes = 1 << 20
)

// Discover asks an OpenID provider where people sign in.
func Discover(ctx context.Context, issuer string) (*oauth2.Endpoint, error) {
	text, err := get(ctx, strings.TrimSuffix(issuer, "/")+"/.well-known/openid-configuration")
	if err != nil {
		return nil, err
	}
	var found struct {
		Issuer    string `json:"issuer"`
		Authorize string `json:"authorization_endpoint"`
		Token     string `json:"token_endpoint"`
	}
	switch err := json.Unmarshal(text, &found); {
	case err != nil:
		return nil, fmt.Errorf("it cannot be read: %w", err)
	case found.Authorize == "" || found.Token == "":
		return nil, errors.New("it lacks authorization_endpoint or token_endpoint")
	case found.Issuer != issuer:
		return nil, fmt.Errorf("it names the issuer %.200q, but identity.issuer is %q", found.Issuer, issuer)
	}
	return &oauth2.Endpoint{AuthURL: found.Authorize, TokenURL: found.Token}, nil
}

// get returns a document of the identity provider's.
func get(ctx context.Context, url string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", req.URL.Redacted(), res.Status)
	}
	return canon.ReadAll(res.Body, maxFetchBytes)
}
