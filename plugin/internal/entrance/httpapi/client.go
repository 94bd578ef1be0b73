package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
)

// A Client calls a gate that runs elsewhere. It follows no redirect, so
// credentials go to that gate alone.
type Client struct {
	base *url.URL
	http *http.Client
}

// NewClient returns a client of the gate at address, which it reaches through transport.
func NewClient(address string, transport http.RoundTripper) (*Client, error) {
	base := config.WebURL(address)
	if base == nil {
		return nil, fmt.Errorf("the gate's address %q is not a URL such as http://127.0.0.1:8282", address)
	}
	return &Client{base.JoinPath("v1/groundwall"), &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// A Request is for one of the [Routes].
type Request struct {
	Method string
	Path   string // below /v1/groundwall/, escaped
	// Credential is a role's, and Task the task's token. Either may be "".
	Credential, Task string
	// Reports makes the promise of [ReportsHeader].
	Reports bool
	// Body is JSON text as a []byte, a value to write as JSON, or nil for none.
	Body any
}

// A StatusError is an answer that holds no verdict.
type StatusError struct {
	Status int
	// Message is the gate's own. It is "" if something else has answered.
	Message string `json:"error"`
}

func (e *StatusError) Error() string {
	return cmp.Or(e.Message, fmt.Sprintf("the gate answered %d %s", e.Status, http.StatusText(e.Status)))
}

// Do makes a request, and stores a 200's JSON in answer. Any other status is a [*StatusError].
func (c *Client) Do(ctx context.Context, r Request, answer any) (err error) {
	text, written := r.Body.([]byte)
	if !written && r.Body != nil {
		if text, err = canon.Encode(r.Body); err != nil {
			return err
		}
	}
	req, err := http.NewRequestWithContext(ctx, r.Method, c.base.JoinPath(r.Path).String(), bytes.NewReader(text))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	if r.Credential != "" {
		req.Header.Set("Authorization", "Bearer "+r.Credential)
	}
	if r.Task != "" {
		req.Header.Set(TaskHeader, r.Task)
	}
	if r.Reports {
		req.Header.Set(ReportsHeader, "true")
	}
	res, err := c.http.Do(req)
	if err != nil {
		return fmt.Errorf("the gate cannot be reached: %w", err)
	}
	defer res.Body.Close()
	text, err = canon.ReadAll(res.Body, canon.MaxDocumentBytes)
	if res.StatusCode != http.StatusOK {
		refusal := new(StatusError)
		_ = canon.Unmarshal(text, refusal) // else the status says it
		refusal.Status = res.StatusCode
		return refusal
	}
	if err == nil {
		err = canon.Unmarshal(text, answer)
	}
	if err != nil {
		return fmt.Errorf("the gate's answer: %w", err)
	}
	return nil
}
