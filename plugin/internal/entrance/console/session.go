package console

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/auth"
)

const maxSessions = 10_000

var errForged = refuse(http.StatusForbidden, "That request did not come from a current page of the console, so nothing was done. Open the page again.")

// A session is one sign-in. It lives in this process alone.
type session struct {
	auth.Identity
	roles []auth.Role
	// FormToken comes with each form, and shows that the console made it.
	FormToken string
	key       string
}

func (s *session) Approves() bool { return slices.Contains(s.roles, auth.Approver) }

func (s *session) Audits() bool { return slices.Contains(s.roles, auth.Auditor) }

// cookie returns one of the console's. Its name is this console's own, since
// browsers do not tell one port of a host from another.
func (c *console) cookie(name, value string, ttl time.Duration) *http.Cookie {
	origin, secure := sha256.Sum256([]byte(c.origin)), strings.HasPrefix(c.origin, "https:")
	if name = fmt.Sprintf("groundwall-%x-%s", origin[:4], name); secure {
		name = "__Host-" + name
	}
	//nolint:gosec // It is secure wherever the console has TLS.
	return &http.Cookie{Name: name, Value: value, Path: "/", MaxAge: int(ttl.Seconds()), Secure: secure, HttpOnly: true, SameSite: http.SameSiteLaxMode}
}

func (c *console) cookieValue(r *http.Request, name string) string {
	if found, err := r.Cookie(c.cookie(name, "", 0).Name); err == nil {
		return found.Value
	}
	return ""
}

func (c *console) sessionOf(r *http.Request) *session {
	s, _ := c.sessions.Get(c.cookieValue(r, "session"))
	return s
}

// begin signs a person in, and takes them to a page.
func (c *console) begin(v *visit, who auth.Identity, roles []auth.Role, page string) error {
	s := &session{Identity: who, roles: roles, FormToken: rand.Text(), key: rand.Text()}
	c.sessions.Set(s.key, s)
	http.SetCookie(v.w, c.cookie("session", s.key, c.gate.Config().Console.SessionTTL))
	return v.redirect(page)
}

func (c *console) signOut(v *visit) error {
	c.sessions.Take(v.who.key)
	http.SetCookie(v.w, c.cookie("session", "", -time.Second))
	v.who = nil
	return v.render(http.StatusOK, "message", "Signed out", "You have signed out.")
}

// guarded serves a page to those who have signed in and have all of roles.
func (c *console) guarded(page func(*visit) error, roles ...auth.Role) http.Handler {
	return c.open(func(v *visit) error {
		if v.who == nil {
			return c.askToSignIn(v)
		}
		for _, role := range roles {
			if !slices.Contains(v.who.roles, role) {
				return refuse(http.StatusForbidden, "This needs the role %s%s, which %s does not have.", c.gate.Config().Identity.RolePrefix, role, v.who.Name)
			}
		}
		if v.Method == http.MethodPost {
			v.Body = http.MaxBytesReader(v.w, v.Body, maxFormBytes)
			if err := v.ParseForm(); err != nil {
				return refuse(http.StatusBadRequest, "The form cannot be read, or is over the limit of %d MiB.", maxFormBytes>>20)
			}
			if subtle.ConstantTimeCompare([]byte(v.PostForm.Get("token")), []byte(v.who.FormToken)) != 1 {
				return errForged
			}
		}
		select {
		case c.slots <- struct{}{}:
			v.done = sync.OnceFunc(func() { <-c.slots })
			defer v.done()
			return page(v)
		case <-v.Context().Done():
			return nil
		}
	})
}

func (c *console) askToSignIn(v *visit) error {
	mode := v.Header.Get("Sec-Fetch-Mode")
	switch {
	case c.provider == nil:
		return v.render(http.StatusUnauthorized, "signin", "Sign in", signInPage{Command: linkCommand(c.origin)})
	case v.Method != http.MethodGet || mode != "" && mode != "navigate":
		return refuse(http.StatusUnauthorized, "You are no longer signed in, so nothing was done. Open the page again.")
	}
	return c.sendToProvider(v)
}
