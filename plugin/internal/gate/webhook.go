package gate

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

const (
	webhookTimeout   = 5 * time.Second
	webhookAttempts  = 3
	maxAnnouncements = 64 // under way at once
)

// announce tells the webhook of a new hold. The message has none of the user's
// words or values: an approver reads those with their own credential.
func (g *Gate) announce(held record.Authority, task string, at time.Time) {
	if g.config.Webhook.URL == "" {
		return
	}
	body, _ := json.Marshal(map[string]any{
		"event": "held", "hold": held.Hold, "tool": held.Tool, "task": task, "codes": held.Codes,
		"held": at.UTC(), "expires": at.Add(g.config.ApprovalTTL).UTC(),
		"text": fmt.Sprintf("Groundwall is holding a call: groundwall approvals show %s", held.Hold),
	})
	if !g.announcing.TryGo(func() error {
		err := g.post(body)
		for attempt := 1; err != nil && attempt < webhookAttempts; attempt++ {
			time.Sleep(time.Duration(attempt) * 500 * time.Millisecond)
			err = g.post(body)
		}
		if err != nil {
			g.hooks.Warn(fmt.Errorf("hold %s was not announced: %w", held.Hold, err))
		}
		return nil
	}) {
		g.hooks.Warn(fmt.Errorf("hold %s was not announced: the webhook is %d messages behind", held.Hold, maxAnnouncements))
	}
}

func (g *Gate) post(body []byte) error {
	ctx, cancel := context.WithTimeout(context.Background(), webhookTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, g.config.Webhook.URL, bytes.NewReader(body))
	if err != nil {
		return errors.New("webhook.url is not a URL")
	}
	req.Header.Set("Content-Type", "application/json")
	if secret := g.config.Webhook.Secret; secret != "" {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(body)
		req.Header.Set("Groundwall-Signature", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	}
	res, err := http.DefaultClient.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err // without the URL, which is often itself the secret
	} else if err != nil {
		return err
	}
	defer res.Body.Close()
	if res.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook answered %s", res.Status)
	}
	return nil
}
