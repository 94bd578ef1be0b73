package pin

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"text/template"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/effect/web"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

//go:embed reviews
var reviews embed.FS

// Shipped is a review that comes with us, of one of the protocol's own servers.
type Shipped struct {
	Name string `json:"name"`
	// Package is in the command that runs the server.
	Package string `json:"-"`
	// Needs is "folder" or "site" if its contract takes those.
	Needs string `json:"needs,omitempty"`

	// fingerprints are those of the lists that it was checked against.
	fingerprints []string
}

var shipped = []Shipped{
	{"fetch", "server-fetch", "site", []string{"sha256:f01fe29d1cb3e15115d103ad472284a69baeb3458dd43eae585746a5e013e47b"}},             // 2026.10.24
	{"filesystem", "server-filesystem", "folder", []string{"sha256:84858f68106bf51abf62bd67f09b8a014a99b860b4512b2eef441a888b594eec"}}, // 2026.8.31
	{"git", "server-git", "folder", []string{"sha256:c58a7f252cbe75aa5e994ead1680a18066700643d6c6db225e2d5cebdcfa20c7"}},               // 2026.10.19
	{"memory", "server-memory", "", []string{"sha256:37849917cfb50d74b8b0b6ac02837c8933df630c6220d0976b650de62d2f2713"}},               // 2026.8.31
	{"sqlite", "server-sqlite", "", []string{"sha256:eca919c36b0dac044b6e45a3c4784fd834688b5f9a6c54e9ef004bb32372523a"}},               // 2025.4.25
	{"time", "server-time", "", []string{"sha256:d7fe2fe299af54525275971b5a869e2f40a91c1362c871f96b97043e8b8bac8c"}},                   // 2026.10.19
}

// fingerprint covers the names, schemas and annotations of a list. It leaves out
// prose, which may name the machine's own time zone, and the server's name.
func fingerprint(pins *registry.Pins) (string, error) {
	var hashes []string
	for _, name := range slices.Sorted(maps.Keys(pins.Tools)) {
		tool, err := registry.NewTool("", pins.Tools[name].Definition, registry.Review{})
		if err != nil {
			return "", err
		}
		hashes = append(hashes, tool.BehaviorHash)
	}
	return canon.Hash(hashes)
}

// maxShippedTools spares a long list the hashing.
const maxShippedTools = 64

func (p *Plan) findOffer() error {
	if len(p.Servers) != 1 || p.Listed > maxShippedTools {
		return nil
	}
	if written, _ := os.ReadDir(p.bundle.path("groundwall", "tools", p.Servers[0])); len(written) > 0 {
		return nil
	}
	found, err := fingerprint(p.pins[p.Servers[0]])
	if i := slices.IndexFunc(shipped, func(s Shipped) bool { return slices.Contains(s.fingerprints, found) }); i >= 0 {
		p.Offer = &shipped[i]
	}
	return err
}

// A Scope is what a shipped review's contract confines its server to. Without
// one, the contract is left as a comment.
type Scope struct{ Folders, Sites []string }

// Accept makes [Plan.Write] write the review that is on offer.
func (p *Plan) Accept(scope Scope) (err error) {
	switch {
	case p.Offer == nil:
		return errors.New("no review ships for these definitions, or the server has a review already")
	case len(scope.Folders) > 0 && p.Offer.Needs != "folder", len(scope.Sites) > 0 && p.Offer.Needs != "site":
		return fmt.Errorf("the review of the %s server has no contract that takes those", p.Offer.Name)
	}
	folders := make([]string, len(scope.Folders))
	for i, folder := range scope.Folders {
		if folders[i], err = filepath.Abs(folder); err != nil {
			return err
		}
	}
	for _, site := range scope.Sites {
		if _, err := web.ParseEntry(site); err != nil {
			return fmt.Errorf("the site %q: %w", site, err)
		}
	}
	quote := func(v any) (string, error) { // JSON is YAML
		text, err := json.Marshal(v)
		return string(text), err
	}
	review, err := template.New(p.Offer.Name+".yaml").Funcs(template.FuncMap{"quote": quote}).ParseFS(reviews, "reviews/"+p.Offer.Name+".yaml")
	if err != nil {
		return err
	}
	home, _ := os.UserHomeDir() // without one, no path may start with ~
	var text bytes.Buffer
	err = review.Execute(&text, map[string]any{"Folders": folders, "Sites": scope.Sites, "Home": home})
	p.review = text.Bytes()
	return err
}
