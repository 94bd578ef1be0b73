package config

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Retention says for how long after its writing each part of an entry is kept. Zero is for ever.
type Retention struct {
	// Text is for users' words, arguments and results. Without it, they go when the entry does.
	Text time.Duration `mapstructure:"text"`
	// Entries is for the database. From there they go into archive files.
	Entries time.Duration `mapstructure:"entries"`
	// Archives is for those files.
	Archives time.Duration `mapstructure:"archives"`
}

func (c Config) validateRetention() error {
	r := c.Retention
	switch text, inUse := cmp.Or(r.Text, r.Entries), max(c.CertificateTTL, c.ApprovalTTL); {
	case min(r.Text, r.Entries, r.Archives) < 0:
		return errors.New("retention cannot be negative")
	case text > 0 && text < inUse:
		return fmt.Errorf("retention keeps text for %v, but certificate_ttl and approval_ttl need it for %v", text, inUse)
	case r.Entries > 0 && r.Text > r.Entries:
		return errors.New("retention.text is longer than retention.entries, but archives hold no text")
	case r.Archives > 0 && (r.Entries == 0 || r.Archives < r.Entries):
		return errors.New("retention.archives counts from when an entry was written, so it needs a retention.entries that is no longer")
	case r.Entries > 0 && c.Ledger != "" && c.Archive == "":
		return errors.New("on PostgreSQL, retention.entries needs archive: a lasting folder that all replicas share")
	}
	return nil
}

// ParseDuration reads what [time.ParseDuration] does, or whole days such as "30d".
func ParseDuration(text string) (time.Duration, error) {
	if days, ok := strings.CutSuffix(text, "d"); ok {
		n, err := strconv.ParseUint(days, 10, 16)
		return time.Duration(n) * 24 * time.Hour, err
	}
	return time.ParseDuration(text)
}
