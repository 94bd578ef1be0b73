package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/clientconfig"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/oauth"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
)

// servers returns the servers that the command line names, by their pinned names.
func (f proxyFlags) servers(cmd *cobra.Command, args []string, c config.Config) (map[string]upstream.Endpoint, error) {
	if f.serversFile == "" {
		e, err := f.oneServer(cmd, args, c)
		return map[string]upstream.Endpoint{f.server: e}, err
	}
	if f.server != "" || len(args) > 0 || f.headers != nil {
		return nil, errors.New("--servers takes the servers and their headers from the file: leave out --server, --header, and the URL or command")
	}
	file, err := clientconfig.Read(f.serversFile)
	if err == nil && file.Guard() != nil { // adopt has moved them
		file, err = clientconfig.Read(file.Guard().Flag("--servers"))
	}
	if err != nil {
		return nil, err
	}
	here, _ := os.Getwd() // without one, it is in no project
	servers := map[string]upstream.Endpoint{}
	for _, s := range file.ServersIn(here) {
		if s.Problem == nil {
			s.Endpoint.Stderr, s.Endpoint.Limit = cmd.ErrOrStderr(), c.Proxy.MaxMessageBytes
			servers[s.Name] = oauth.SignIn(s.Endpoint, oauth.Options{State: c.State, Client: s.Client, Visit: visitor(cmd, s.Label)})
		} else if !errors.Is(s.Problem, clientconfig.ErrDisabled) {
			warner(cmd)(fmt.Errorf("%s is left out: %s", printable(s.Label), printable(s.Problem.Error())))
		}
	}
	if len(servers) == 0 {
		return nil, fmt.Errorf(`%s has no server under "mcpServers" or "servers" that can be run`, f.serversFile)
	}
	return servers, nil
}

func (f proxyFlags) oneServer(cmd *cobra.Command, args []string, c config.Config) (e upstream.Endpoint, err error) {
	e.Stderr, e.Limit = cmd.ErrOrStderr(), c.Proxy.MaxMessageBytes
	switch {
	case f.server == "":
		return e, errors.New("no server is named\nhint: pass --server NAME, as you did to groundwall pin, or a client's settings with --servers")
	case cmd.ArgsLenAtDash() == 0 && len(args) > 0:
		e.Command = args
	case len(args) == 1:
		e.URL, f.headers = args[0], slices.Concat(c.Proxy.Headers, f.headers)
	default:
		return e, errors.New("proxy takes one URL, or a command after --")
	}
	if e.Header, err = upstream.Headers(f.headers); cmp.Or(err, e.Check()) != nil {
		return e, cmp.Or(err, e.Check())
	}
	if c.Addr == "" || f.signIn { // else each client of the listener signs in for itself
		e = oauth.SignIn(e, oauth.Options{State: c.State, Client: f.client, Visit: visitor(cmd, f.server)})
	}
	return e, nil
}
