package semantic

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
)

const (
	maxReply   = 32 << 20
	attempts   = 3
	firstPause = 200 * time.Millisecond
)

// An endpoint is a model's server. Its errors can reach the agent,
// so they hold neither its URL nor its key.
type endpoint struct {
	name    string // its key under models in the configuration
	url     string
	header  http.Header // with its key
	timeout time.Duration
	slots   chan struct{} // nil for no limit
	client  *http.Client
}

func newEndpoint(name string, cfg config.Endpoint) *endpoint {
	slots := max(1, cmp.Or(cfg.Concurrency, config.DefaultEndpointConcurrency))
	header := http.Header{}
	if cfg.API == config.Anthropic {
		header.Set("Anthropic-Version", "2023-06-01")
		header.Set("X-Api-Key", cfg.APIKey)
	} else if cfg.APIKey != "" {
		header.Set("Authorization", "Bearer "+cfg.APIKey)
	}
	return &endpoint{
		name:    name,
		url:     cfg.URL,
		header:  header,
		timeout: cmp.Or(cfg.Timeout, config.DefaultEndpointTimeout),
		slots:   make(chan struct{}, slots),
		client: &http.Client{
			Transport: &http.Transport{
				Proxy:               http.ProxyFromEnvironment,
				ForceAttemptHTTP2:   true,
				MaxIdleConnsPerHost: slots,
				IdleConnTimeout:     time.Minute,
			},
			// The user's words go to the configured address and no other.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

func (e *endpoint) configured() error {
	if e.url == "" {
		return fmt.Errorf("models.%s.url is not set", e.name)
	}
	return nil
}

func (e *endpoint) deadline(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, e.timeout, fmt.Errorf("no answer within %s (models.%s.timeout)", e.timeout, e.name))
}

// A refusal is an answer other than 200.
type refusal struct {
	status  int
	message string
	pause   time.Duration // as asked for by Retry-After
}

func (r *refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("the endpoint answered %d: %s", r.status, r.message), ": ")
}

func (r *refusal) passing() bool {
	return r.status == http.StatusTooManyRequests || r.status == http.StatusRequestTimeout || r.status >= 500
}

// post sends request to path under the base URL, and decodes the answer into
// reply. One deadline covers the wait for a slot and all attempts.
func (e *endpoint) post(ctx context.Context, path string, request, reply any) error {
	if err := e.configured(); err != nil {
		return err
	}
	target, err := url.JoinPath(e.url, path)
	if err != nil {
		return fmt.Errorf("models.%s.url: %w", e.name, withoutURL(err))
	}
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	ctx, cancel := e.deadline(ctx)
	defer cancel()
	if e.slots != nil {
		select {
		case e.slots <- struct{}{}:
			defer func() { <-e.slots }()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	answer, err := e.persist(ctx, target, body)
	if err != nil {
		return err
	}
	if len(answer) > maxReply {
		return fmt.Errorf("the answer is over %d MiB", maxReply>>20)
	}
	if err := json.Unmarshal(answer, reply); err != nil {
		return fmt.Errorf("the answer is not in the API's format: %w", err)
	}
	return nil
}

// persist tries again after failures that may pass, while time remains.
func (e *endpoint) persist(ctx context.Context, target string, body []byte) ([]byte, error) {
	deadline, _ := ctx.Deadline()
	for attempt := 1; ; attempt++ {
		answer, err := e.send(ctx, target, body)
		if err == nil {
			return answer, nil
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		pause := time.Duration(attempt)*firstPause + rand.N(firstPause) //nolint:gosec // Jitter is no secret.
		if r, ok := errors.AsType[*refusal](err); ok {
			if !r.passing() {
				return nil, err
			}
			pause = max(pause, r.pause)
		}
		if attempt == attempts || pause >= time.Until(deadline) {
			return nil, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (e *endpoint) send(ctx context.Context, target string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(body))
	if err != nil {
		return nil, withoutURL(err)
	}
	maps.Copy(req.Header, e.header)
	req.Header.Set("Content-Type", "application/json")
	resp, err := e.client.Do(req)
	if err != nil {
		return nil, withoutURL(err)
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(resp.Body, maxReply+1))
	if err != nil || resp.StatusCode == http.StatusOK {
		return answer, err
	}
	seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16)
	return nil, &refusal{status: resp.StatusCode, message: e.complaint(answer), pause: time.Duration(seconds) * time.Second}
}

// complaint is the message in an error's body, if it has the form of either API.
func (e *endpoint) complaint(body []byte) string {
	var reply struct{ Error struct{ Message string } }
	if json.Unmarshal(body, &reply) != nil {
		return ""
	}
	for name := range e.header {
		if key := strings.TrimPrefix(e.header.Get(name), "Bearer "); key != "" {
			reply.Error.Message = strings.ReplaceAll(reply.Error.Message, key, "[key]")
		}
	}
	return oneLine(reply.Error.Message)
}

// withoutURL drops the URL from an error, since it may hold a credential.
func withoutURL(err error) error {
	if u, ok := errors.AsType[*url.Error](err); ok {
		return u.Err
	}
	return err
}

// oneLine makes a server's words fit to stand in a message.
func oneLine(s string) string {
	const limit = 300
	words := strings.FieldsFunc(s, func(r rune) bool { return r == ' ' || !strconv.IsPrint(r) })
	runes := []rune(strings.Join(words, " "))
	if len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return string(runes)
}
