package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance"
	"github.com/groundwall/groundwall/plugin/internal/entrance/httpapi"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/proxy"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

func init() { commands = append(commands, proxyCommand) }

// standingTaskTTL is the life of a task from --task, which ends with the proxy
// instead of expiring under it.
const standingTaskTTL = 365 * 24 * time.Hour

type proxyFlags struct {
	server, task, principal string
	headers                 []string
}

func proxyCommand() *cobra.Command {
	var f proxyFlags
	cmd := &cobra.Command{
		Use:   "proxy --bundle DIR --server NAME [--task TEXT] (URL | -- COMMAND...)",
		Short: "Stand between an MCP client and a server, and check each tool call",
		Long: `Stand between an MCP client and a server, and check each tool call.

The client speaks to the proxy on standard input and output, or with --addr on
Streamable HTTP. A call's task comes from the Groundwall-Task header, from
_meta["groundwall/task"], or from --task.`,
		Example: `  groundwall proxy --bundle policy --server files --task "summarise notes.txt" -- mcp-server-filesystem ./docs
  groundwall proxy --bundle policy --server crm --addr 127.0.0.1:8383 --shadow https://crm.example/mcp`,
		RunE: func(cmd *cobra.Command, args []string) error { return runProxy(cmd, args, f) },
	}
	settingFlags(cmd, "bundle", "addr", "grounding", "matcher", "shadow", "ledger", "engine", "tls-cert", "tls-key")
	flags := cmd.Flags()
	flags.StringVar(&f.server, "server", "", "the `name` under which the server's tools are pinned")
	flags.StringVar(&f.task, "task", "", "the user's request, as `text`, for calls that bring no task of their own")
	flags.StringVar(&f.principal, "principal", "", "the `name` of the user behind --task (default $USER)")
	flags.StringArrayVar(&f.headers, "header", nil, "send this `header` to the URL; ${NAME} in it is read from the environment")
	defaults := config.Default().Proxy
	flags.Duration("proxy-poll", defaults.Poll, "judge no call on live definitions older than this")
	flags.Duration("proxy-cache-ttl", 0, "keep results of tools reviewed as deterministic and read-only for this long")
	flags.Duration("proxy-call-timeout", defaults.CallTimeout, "answer with an error when the server is silent about a request for this long; 0 for never")
	flags.Bool("proxy-elicit", false, "trust the client to ask its user about held calls")
	return cmd
}

func runProxy(cmd *cobra.Command, args []string, f proxyFlags) (err error) {
	ctx := cmd.Context()
	c, err := bundleSettings(cmd)
	if err != nil {
		return err
	}
	endpoint, err := proxyEndpoint(cmd, args, c.Proxy, f)
	if err != nil {
		return err
	}
	g, err := openGate(cmd, c)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, g.Close()) }()
	if err := checkPinned(ctx, g, f.server); err != nil && c.Shadow {
		warner(cmd)(err)
	} else if err != nil {
		return err
	}
	go prepare(cmd, g) // the client's handshake does not wait for a model

	log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	guard := mcp.Options{Gate: g, Server: f.server, Entrance: mcp.EntranceProxy, Limit: endpoint.Limit, Elicit: c.Proxy.Elicit, Log: log}
	if c.Proxy.CacheTTL > 0 {
		guard.Cache = mcp.NewCache(c.Proxy.CacheTTL, c.Proxy.CacheBytes)
	}
	if f.task != "" {
		task, openErr := g.OpenTask(ctx, gate.Task{Request: f.task, Principal: cmp.Or(f.principal, os.Getenv("USER")), TTL: standingTaskTTL, Now: time.Now()})
		if openErr != nil {
			return fmt.Errorf("--task: %w", openErr)
		}
		defer func() {
			if ending := g.EndTask(context.WithoutCancel(ctx), task.ID); !errors.Is(ending, gate.ErrNoTask) {
				err = errors.Join(err, ending)
			}
		}()
		guard.Token = task.Token
		log.InfoContext(ctx, "opened a task", "task", task.ID)
	}

	options := proxy.Options{Guard: mcp.NewGuard(guard), Server: endpoint, Settings: c.Proxy, Log: log}
	if c.Shadow {
		log.WarnContext(ctx, "shadow mode: every call is recorded and let through")
	}
	if c.Addr == "" {
		return proxy.Stdio(ctx, options, cmd.InOrStdin(), cmd.OutOrStdout())
	}
	return serveProxy(ctx, g, options)
}

func proxyEndpoint(cmd *cobra.Command, args []string, c config.Proxy, f proxyFlags) (e upstream.Endpoint, err error) {
	e.Stderr, e.Limit = cmd.ErrOrStderr(), c.MaxMessageBytes
	switch {
	case f.server == "":
		return e, errors.New("no server is named\nhint: pass --server NAME, as you did to groundwall pin")
	case cmd.Flags().Changed("task") && strings.TrimSpace(f.task) == "":
		return e, errors.New("--task is empty")
	case cmd.ArgsLenAtDash() == 0 && len(args) > 0:
		e.Command = args
	case len(args) == 1:
		e.URL, f.headers = args[0], slices.Concat(c.Headers, f.headers)
	default:
		return e, errors.New("proxy takes one URL, or a command after --")
	}
	if e.Header, err = upstream.Headers(f.headers); err != nil {
		return e, err
	}
	return e, e.Check()
}

// checkPinned catches a mistyped name, under which every tool would be hidden.
func checkPinned(ctx context.Context, g *gate.Gate, server string) error {
	snap, err := g.Snapshot(ctx)
	if err != nil {
		return err
	}
	var servers []string
	for _, tool := range snap.Registry.Tools() {
		servers = append(servers, tool.Server)
	}
	if slices.Contains(servers, server) {
		return nil
	}
	return fmt.Errorf("no server %q is pinned%s\nhint: run groundwall pin with the same --bundle, --server and URL or command",
		server, registry.Nearest(server, slices.Values(servers)))
}

func serveProxy(ctx context.Context, g *gate.Gate, options proxy.Options) error {
	api, err := httpapi.New(g)
	if err != nil {
		return err
	}
	c := g.Config()
	life, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	handler, stop := proxy.Handler(life, options, proxy.Listener{Addr: config.Loopback(c.Addr), MaxInFlight: c.MaxInFlight, Routes: api.Mux()})
	defer stop()
	server, err := entrance.Listener{Addr: c.Addr, TLS: c.TLS, Failed: fail}.Serve(ctx, handler)
	if err != nil {
		return err
	}
	options.Log.InfoContext(ctx, "listening", "url", server.URL+"/mcp")

	<-life.Done()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.Proxy.ShutdownGrace)
	defer cancel()
	if server.Stop(grace) != nil {
		options.Log.WarnContext(grace, "cut off the calls that were still running")
	}
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(life)
}
