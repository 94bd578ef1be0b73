package clientconfig

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/subosito/gotenv"
	"github.com/tailscale/hujson"
	"mvdan.cc/sh/v3/shell"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/oauth"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
	"github.com/groundwall/groundwall/plugin/internal/registry"
	"github.com/groundwall/groundwall/plugin/internal/registry/toollist"
)

// A Key tells one entry of a file from the others.
type Key struct {
	table string
	// Label is the server's name as the client shows it.
	Label string
}

func (t table) key(m hujson.ObjectMember) Key {
	return Key{strings.Join(t.keys, "\x00"), literal(m.Name)}
}

// A Server is one entry of a file.
type Server struct {
	Key

	// Name is the one under which its tools are pinned.
	Name string
	// Project is the one folder in which the client offers it, or "".
	Project string

	Endpoint upstream.Endpoint
	Client   oauth.Client
	// Problem says why it cannot be reached.
	Problem error
	// Relayed are the variables of the entry that only the client can fill in, by
	// the name of the environment variable in which we expect each.
	Relayed map[string]string
}

// ErrDisabled is the problem of a server that people have switched off.
var ErrDisabled = errors.New("it is disabled")

// entry has the keys of all four clients.
type entry struct {
	Type, Command, Cwd, EnvFile string
	Args                        []scalar
	Env, Headers                map[string]*scalar
	URL, ServerURL              string

	Disabled, SandboxEnabled bool
	HeadersHelper            string

	OAuth struct {
		ClientID, ClientSecret string
		CallbackPort           int
	}
	Auth struct {
		ID     string `json:"CLIENT_ID"`
		Secret string `json:"CLIENT_SECRET"`
	}
}

// A scalar is text, which people also write as a bare number or a boolean.
type scalar string

func (s *scalar) UnmarshalJSON(text []byte) error {
	if *s = scalar(text); strings.ContainsAny(string(text[:1]), `"[{n`) {
		return json.Unmarshal(text, (*string)(s))
	}
	return nil
}

// Servers returns the file's servers, in its order.
func (f *File) Servers() (servers []Server) {
	taken := map[[2]string]string{}
	inputs := f.inputs()
	for _, t := range f.tables {
		for _, m := range t.Members {
			s := Server{Key: t.key(m), Name: literal(m.Name), Project: t.project()}
			if registry.CheckServerName(s.Name) != nil {
				s.Name = toollist.ServerName(s.Name)
			}
			v := &variables{project: cmp.Or(s.Project, f.Project()), inputs: inputs, relayed: map[string]string{}}
			s.Problem, s.Relayed = cmp.Or(registry.CheckServerName(s.Name), s.read(m.Value, v), v.unset), v.relayed
			// Pins are folders, and a disk may ignore case.
			if folder := [2]string{s.Project, strings.ToLower(s.Name)}; taken[folder] != "" {
				s.Problem = fmt.Errorf("its name is too like that of %q: rename one", taken[folder])
			} else if !errors.Is(s.Problem, ErrDisabled) {
				taken[folder] = s.Label
			}
			servers = append(servers, s)
		}
	}
	return servers
}

// ServersIn returns the servers that the client offers when it works in a folder.
// A project's own take the place of the user's.
func (f *File) ServersIn(folder string) []Server {
	all, project := f.Servers(), ""
	for _, s := range all {
		if below, err := filepath.Rel(s.Project, folder); err == nil && filepath.IsLocal(below) && len(s.Project) > len(project) {
			project = s.Project
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(s Server) bool {
		return s.Project != project && (s.Project != "" || slices.ContainsFunc(all, func(own Server) bool { return own.Project == project && own.Name == s.Name }))
	})
}

func (s *Server) read(value hujson.Value, v *variables) error {
	var e entry
	if err := decode(value, &e); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return fmt.Errorf("%s has the wrong shape", cmp.Or(strings.ToLower(wrong.Field), "the entry"))
		}
		return err
	}
	address := cmp.Or(e.URL, e.ServerURL)
	switch {
	case e.Disabled:
		return ErrDisabled
	case e.SandboxEnabled, e.HeadersHelper != "":
		return errors.New("only the client can honour sandboxEnabled or headersHelper")
	case !slices.Contains([]string{"", "stdio", "http", "streamablehttp"}, strings.ToLower(strings.ReplaceAll(e.Type, "-", ""))):
		return fmt.Errorf("its type is %.40q, and the proxy speaks only stdio and Streamable HTTP", e.Type)
	case e.Command == "" && address == "":
		return errors.New("it has neither a command nor a url")
	case e.Command == "" || address != "" && e.Type != "" && e.Type != "stdio":
		return s.readRemote(e, address, v)
	case len(e.Args) > 0 && e.Args[0] == "proxy" && strings.HasPrefix(filepath.Base(e.Command), "groundwall"):
		return errors.New("it runs behind a proxy of its own already")
	}
	return s.readCommand(e, v)
}

func (s *Server) readRemote(e entry, address string, v *variables) error {
	s.Endpoint = upstream.Endpoint{URL: v.need(address), Header: http.Header{}}
	for name, value := range e.Headers {
		if value != nil {
			s.Endpoint.Header.Add(name, strings.TrimSpace(v.need(string(*value))))
		}
	}
	s.Client = oauth.Client{
		ID: v.need(cmp.Or(e.OAuth.ClientID, e.Auth.ID)), Secret: v.need(cmp.Or(e.OAuth.ClientSecret, e.Auth.Secret)), Port: e.OAuth.CallbackPort,
	}
	if s.Endpoint.Check() != nil && v.unset == nil {
		return errors.New("its url does not begin with http:// or https://")
	}
	return nil
}

func (s *Server) readCommand(e entry, v *variables) (err error) {
	run := &s.Endpoint
	run.Command, run.Dir = []string{v.path(e.Command)}, v.project
	if _, missing := exec.LookPath(run.Command[0]); missing != nil && e.Args == nil && !filepath.IsAbs(run.Command[0]) { // Cursor takes a whole command line
		if words, err := shell.Fields(run.Command[0], nil); err == nil && len(words) > 1 {
			run.Command = words
		}
	}
	for _, arg := range e.Args {
		run.Command = append(run.Command, v.expand(string(arg)))
	}
	if e.Cwd != "" {
		run.Dir = v.inProject(e.Cwd)
	}
	env := gotenv.Env{}
	if e.EnvFile != "" {
		if env, err = gotenv.Read(v.inProject(e.EnvFile)); errors.As(err, new(*os.PathError)) {
			return fmt.Errorf("envFile: %w", err)
		} else if err != nil { // which would quote a secret
			return errors.New("its envFile has a line that is not NAME=value")
		}
	}
	for name, value := range e.Env {
		if env[name] = ""; value != nil {
			env[name] = v.expand(string(*value))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		run.Env = append(run.Env, name+"="+env[name])
	}
	return nil
}
