package pin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
)

const (
	maxDownloadBytes = 64 << 20
	downloadTimeout  = 30 * time.Second
)

// Fetch lists the tools of a live MCP server, or downloads a document that
// [Read] understands, such as a service's own OpenAPI.
func Fetch(ctx context.Context, e upstream.Endpoint) (*List, error) {
	if err := e.Check(); err != nil {
		return nil, err
	}
	if u, err := url.Parse(e.URL); err == nil && slices.Contains([]string{".json", ".yaml", ".yml"}, path.Ext(u.Path)) {
		return Download(ctx, e)
	}
	listing, err := upstream.ListTools(ctx, e)
	if err != nil {
		if e.URL != "" {
			if l, notDocument := Download(ctx, e); notDocument == nil {
				return l, nil
			}
		}
		return nil, err
	}
	l := &List{Name: ServerName(path.Base(listing.Name))}
	for i, text := range listing.Tools {
		v, err := canon.ParseDocument(text)
		if definition, ok := v.(object); ok {
			l.add("", definition)
		} else {
			l.notef("left out tool %d: %v", i+1, cmp.Or(err, errors.New("it is not an object")))
		}
	}
	return l, nil
}

// Download gets the document at e's URL, and reads it.
func Download(ctx context.Context, e upstream.Endpoint) (*List, error) {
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
	return Read(text)
}

// Definitions returns, as JSON, the tools that belong to a server.
func (l *List) Definitions(server string) ([]json.RawMessage, error) {
	pinned, err := l.Pins(server)
	if err != nil {
		return nil, err
	}
	var definitions []json.RawMessage
	for _, pin := range pinned[server].Tools {
		text, err := canon.Encode(pin.Definition)
		if err != nil {
			return nil, err
		}
		definitions = append(definitions, text)
	}
	return definitions, nil
}
