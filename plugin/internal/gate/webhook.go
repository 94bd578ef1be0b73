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
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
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
	link, expires := g.config.HoldURL(held.Hold), at.Add(g.config.ApprovalTTL).UTC()
	message := map[string]any{
		"event": "held", "hold": held.Hold, "tool": held.Tool, "task": task, "codes": held.Codes,
		"held": at.UTC(), "expires": expires, "text": slackText(held, link, expires),
	}
	if link != "" {
		message["url"] = link
	}
	body, _ := json.Marshal(message)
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

// slackText writes an announcement in Slack's markup, which shows the time in each reader's zone.
func slackText(held record.Authority, link string, expires time.Time) string {
	tool := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'").Replace(canon.Printable(held.Tool))
	text := "Groundwall is holding a call of `" + tool + "`.\n"
	for _, code := range held.Codes {
		text += "• " + code.Plain() + ".\n"
	}
	answer := "Answer it with `groundwall approvals show " + held.Hold + "`"
	if link != "" {
		answer = "<" + link + "|Approve or refuse it>"
	}
	return fmt.Sprintf("%s%s before <!date^%d^{date_short_pretty} at {time}|%s>.", text, answer, expires.Unix(), expires.Format("15:04 MST"))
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
