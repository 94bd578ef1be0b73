package console

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/base/durable"
	"github.com/groundwall/groundwall/plugin/internal/entrance/auth"
)

// A sign-in link is a file in the state folder, named by the digest of its secret
// and holding its maker's name. So whoever could read the role tokens can make
// one, no log has one, and of two who use one, only one can remove the file.

// LinkTTL is how long a link can be used.
const LinkTTL = 15 * time.Minute

func linkFolder(state string) string { return filepath.Join(state, "console-links") }

func linkFile(state, secret string) string {
	return filepath.Join(linkFolder(state), fmt.Sprintf("%x", sha256.Sum256([]byte(secret))))
}

// NewLink returns a link that signs in once, as approver and auditor, to the console at origin.
func NewLink(c config.Config, origin, name string) (string, error) {
	if c.Identity.Issuer != "" {
		return "", errors.New("with an identity provider there are no sign-in links: open the console, and sign in there")
	}
	if origin == "" {
		return "", errors.New("the console's address is not known\nhint: pass --addr HOST:PORT, or set console.url")
	}
	if err := os.MkdirAll(linkFolder(c.State), 0o700); err != nil {
		return "", err
	}
	unused, _ := os.ReadDir(linkFolder(c.State))
	for _, file := range unused {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > LinkTTL {
			_ = os.Remove(filepath.Join(linkFolder(c.State), file.Name())) // it signs nobody in
		}
	}
	secret := rand.Text()
	return origin + "/signin?token=" + secret, durable.Create(linkFile(c.State, secret), []byte(name))
}

// spendLink returns the name of a link's maker, or [fs.ErrNotExist].
func spendLink(state, secret string) (string, error) {
	path := linkFile(state, secret)
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	name, err := os.ReadFile(path)
	if err = cmp.Or(err, os.Remove(path)); err == nil && time.Since(info.ModTime()) > LinkTTL {
		err = fs.ErrNotExist
	}
	return string(name), err
}

type signInPage struct {
	Spent   bool
	Command string
}

func (c *console) signInByLink(v *visit) error {
	if c.provider != nil {
		return v.redirect("/")
	}
	if v.Method == http.MethodHead { // as from a program that checks links
		return nil
	}
	name, err := spendLink(c.gate.Config().State, v.URL.Query().Get("token"))
	if errors.Is(err, fs.ErrNotExist) {
		return v.render(http.StatusUnauthorized, "signin", "Sign in", signInPage{Spent: true, Command: linkCommand(c.origin)})
	} else if err != nil {
		return err
	}
	who := auth.Identity{Name: fmt.Sprintf("%.200s (sign-in link)", cmp.Or(name, "someone"))}
	return c.begin(v, who, []auth.Role{auth.Approver, auth.Auditor}, "/")
}
