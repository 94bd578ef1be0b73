package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/registry/toollist"
)

const (
	maxDownloadBytes = 64 << 20
	downloadTimeout  = 30 * time.Second
)

// Download reads the tools of the document at e's URL, such as a service's OpenAPI.
func Download(ctx context.Context, e Endpoint) (*toollist.List, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, e.URL, nil)
	if err != nil {
		return nil, errors.New("the document's URL is malformed")
	}
	req.Header.Set("Accept", "application/json, application/yaml, */*;q=0.5")
	res, err := e.Do(req)
	if err != nil {
		return nil, fmt.Errorf("cannot get the document: %w", cmp.Or(errors.Unwrap(err), err))
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("cannot get the document: HTTP %d %s", res.StatusCode, http.StatusText(res.StatusCode))
	}
	text, err := canon.ReadAll(res.Body, maxDownloadBytes)
	if err != nil {
		return nil, err
	}
	return toollist.Read(text)
}
