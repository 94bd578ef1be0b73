package adopt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/clientconfig"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/oauth"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
	"github.com/groundwall/groundwall/plugin/internal/ops/pin"
	"github.com/groundwall/groundwall/plugin/internal/registry/toollist"
)

// startsAtOnce is how many servers are asked for their tools at a time.
const startsAtOnce = 8

// An Outcome is what became of one server.
type Outcome struct {
	Label string `json:"label"`
	// Name is the one under which it is pinned.
	Name string `json:"name"`
	// Guarded says that the client now reaches it through the guard.
	Guarded bool `json:"guarded"`
	// Problem says why it was not pinned.
	Problem string `json:"problem,omitempty"`

	Plan *pin.Plan `json:"plan,omitempty"`
	// Review names the shipped review that was written, and Folders are those of its contract.
	Review  string   `json:"review,omitempty"`
	Folders []string `json:"folders,omitempty"`
	Tools   []Tool   `json:"tools,omitempty"`
}

func pinAll(ctx context.Context, servers []clientconfig.Server, o Options) []Outcome {
	lists, problems := make([]*toollist.List, len(servers)), make([]error, len(servers))
	var listing errgroup.Group
	listing.SetLimit(startsAtOnce)
	for i, s := range servers {
		listing.Go(func() error {
			lists[i], problems[i] = list(ctx, s, o)
			return nil
		})
	}
	_ = listing.Wait() // each has its own problem

	outcomes, pinned := make([]Outcome, len(servers)), map[string]bool{}
	for i, s := range servers {
		outcomes[i] = Outcome{Label: s.Label, Name: s.Name}
		err := problems[i]
		if err == nil {
			err = outcomes[i].pin(s, lists[i], o.Bundle, pinned[s.Name])
		}
		if pinned[s.Name] = pinned[s.Name] || err == nil; err != nil {
			outcomes[i].Problem = err.Error()
		}
	}
	return outcomes
}

// list asks a server for its tools as the proxy will.
func list(ctx context.Context, s clientconfig.Server, o Options) (*toollist.List, error) {
	if s.Problem != nil {
		return nil, s.Problem
	}
	var said lastWords
	e := oauth.SignIn(s.Endpoint, oauth.Options{State: o.State, Client: s.Client, Visit: func(page string) { o.Visit(s.Label, page) }})
	e.Handshake, e.Stderr = true, &said
	secrets := secretsOf(s)
	listing, err := upstream.ListTools(ctx, e)
	if err != nil {
		text := strings.TrimSuffix(err.Error()+": "+said.line(), ": ")
		for _, secret := range secrets {
			text = strings.ReplaceAll(text, secret, "…")
		}
		return nil, fmt.Errorf("it did not start: %.400s", text)
	}
	for _, tool := range listing.Tools {
		if slices.ContainsFunc(secrets, func(secret string) bool { return bytes.Contains(tool, []byte(secret)) }) {
			return nil, errors.New("a tool's definition holds one of its credentials, which its pin would copy")
		}
	}
	return toollist.FromServer(listing.Name, listing.Tools), nil
}

func (o *Outcome) pin(s clientconfig.Server, l *toollist.List, bundle string, taken bool) error {
	plan, err := pin.Compare(bundle, l, pin.Options{Server: s.Name})
	switch {
	case err != nil:
		return err
	case plan.Listed == 0:
		return errors.New("it has no tools to pin")
	case taken && plan.Drift:
		return errors.New("another project has other tools under its name: rename one")
	}
	if o.Plan = plan; plan.Offer != nil {
		o.Review, o.Folders = plan.Offer.Name, foldersOf(s.Endpoint, plan.Offer.Package)
		if err := plan.Accept(pin.Scope{Folders: o.Folders}); err != nil {
			return err
		}
	}
	return plan.Write()
}

// foldersOf returns the folders that a server is given after the name of its package.
func foldersOf(e upstream.Endpoint, name string) (folders []string) {
	at := slices.IndexFunc(e.Command, func(word string) bool { return name != "" && strings.Contains(word, name) })
	if at < 0 {
		return nil
	}
	for _, arg := range e.Command[at+1:] {
		if _, value, joined := strings.Cut(arg, "="); joined && strings.HasPrefix(arg, "-") {
			arg = value
		}
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(arg+"/", "~/") {
			arg = home + arg[1:]
		}
		if !filepath.IsAbs(arg) && (e.Dir == "" || arg == "") { // it depends on where the client starts it
			if !strings.HasPrefix(arg, "-") {
				return nil
			}
			continue
		} else if !filepath.IsAbs(arg) {
			arg = filepath.Join(e.Dir, arg)
		}
		if info, err := os.Stat(arg); err == nil && info.IsDir() {
			folders = append(folders, filepath.Clean(arg))
		}
	}
	return folders
}

var secretName = regexp.MustCompile(`(?i)(token|secret|passw(or)?d|key|authorization|cookie|credentials?|_pat)$`)

// secretsOf returns the values of a server's entry that are named as credentials.
func secretsOf(s clientconfig.Server) (secrets []string) {
	add := func(name, value string) {
		if words := strings.Fields(value); len(words) > 0 && secretName.MatchString(name) && len(words[len(words)-1]) >= 8 {
			secrets = append(secrets, words[len(words)-1]) // without "Bearer"
		}
	}
	add("secret", s.Client.Secret)
	for name := range s.Endpoint.Header {
		add(name, s.Endpoint.Header.Get(name))
	}
	words := slices.Concat(s.Endpoint.Env, s.Endpoint.Command, []string{s.Endpoint.URL})
	for i, word := range words {
		name, value, joined := strings.Cut(word, "=")
		if add(name, value); strings.HasPrefix(word, "-") && !joined {
			add(word, words[i+1])
		}
		for _, address := range []string{word, value} {
			if u, err := url.Parse(address); err == nil && u.Host != "" {
				password, _ := u.User.Password()
				add("password", password)
				for key, values := range u.Query() {
					add(key, values[0])
				}
			}
		}
	}
	return secrets
}

// lastWords keeps the end of what a server writes to standard error.
type lastWords struct {
	mu   sync.Mutex
	text []byte
}

func (w *lastWords) Write(b []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text = append(w.text, b...)
	w.text = w.text[max(0, len(w.text)-4096):]
	return len(b), nil
}

func (w *lastWords) line() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := strings.TrimSpace(string(w.text))
	return strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])
}
