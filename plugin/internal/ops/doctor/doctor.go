// Package doctor finds what would keep a gate from working with some settings,
// and says how to mend it. It makes no ledger and downloads nothing, but it
// does ask the databases and endpoints that the settings name.
package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// Status says whether something needs mending.
type Status string

// A gate runs with a warning, and refuses some or all calls with a failure.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failure Status = "failure"
)

// Finding is the result of one check.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Mend   string `json:"mend,omitempty"`
}

type visit struct {
	config.Config
	findings []Finding
}

// Examine runs every check that the settings allow. load is why they could not
// be read, if so, and environ is as from [os.Environ].
func Examine(ctx context.Context, c config.Config, load error, environ []string) []Finding {
	v := &visit{Config: c}
	v.judge("settings", load, "they are valid", "correct it in the flags, the GROUNDWALL_ variables or groundwall.yaml")
	v.variables(environ)
	if load == nil {
		v.state()
		v.ledger(ctx)
		v.entrances(ctx)
		v.bundle(ctx)
	}
	return v.findings
}

func (v *visit) note(check string, status Status, detail, mend string) {
	v.findings = append(v.findings, Finding{check, status, detail, mend})
}

// judge notes a failure if there is an error, and otherwise that all is well.
// An error that brings a hint knows better than mend.
func (v *visit) judge(check string, err error, well, mend string) {
	if err != nil {
		detail, hint, _ := strings.Cut(err.Error(), "\nhint: ")
		v.note(check, Failure, detail, cmp.Or(hint, mend))
	} else {
		v.note(check, OK, well, "")
	}
}

// variables finds misspelt ones, which are ignored where a misspelt key is an error.
func (v *visit) variables(environ []string) {
	const prefix = "GROUNDWALL_"
	known := []string{prefix + "CONFIG"}
	for _, key := range config.Keys() {
		known = append(known, prefix+strings.ToUpper(strings.ReplaceAll(key, ".", "_")))
	}
	for _, database := range v.Verifiers.Databases {
		known = append(known, database.URLEnv)
	}
	for _, pair := range slices.Sorted(slices.Values(environ)) {
		name, _, _ := strings.Cut(pair, "=")
		if strings.HasPrefix(name, prefix) && !strings.HasPrefix(name, prefix+"TEST_") && !slices.Contains(known, name) {
			v.note("variables", Warning, name+" is not a setting"+registry.Nearest(name, slices.Values(known)), "rename or unset it")
		}
	}
}
