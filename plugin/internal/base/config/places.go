package config

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// WebURL returns an http:// or https:// URL, or nil if text is not one.
func WebURL(text string) *url.URL {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil
	}
	return u
}

func (c *Config) resolveFolders() error {
	err := errors.Join(resolveFolder("bundle", &c.Bundle), resolveFolder("state", &c.State),
		resolveFolder("cache", &c.Cache), resolveFolder("keys", &c.Keys), resolveFolder("archive", &c.Archive))
	if !strings.Contains(c.Checkpoints, "://") {
		err = errors.Join(err, resolveFolder("checkpoints", &c.Checkpoints))
	}
	return err
}

// resolveFolder expands ~/, and refuses URLs and variables. Taken for a relative
// path, each would give every working folder a ledger or an archive of its own.
func resolveFolder(key string, folder *string) error {
	rest, atHome := strings.CutPrefix(*folder, "~/")
	switch _, missing := os.Stat(*folder); {
	case missing == nil: // it may hold a ledger
	case atHome:
		home, err := os.UserHomeDir()
		if err != nil {
			return fmt.Errorf("%s starts with ~: %w", key, err)
		}
		*folder = filepath.Join(home, rest)
	case strings.HasPrefix(*folder, "$"):
		return fmt.Errorf("%s is %q, but variables are not expanded: write the whole path", key, *folder)
	case strings.Contains(*folder, "://"):
		return fmt.Errorf("%s is a URL, but must be a folder on a disk or a mounted volume", key)
	}
	return nil
}
