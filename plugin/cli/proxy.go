package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance"
	"github.com/groundwall/groundwall/plugin/internal/entrance/auth"
	"github.com/groundwall/groundwall/plugin/internal/entrance/httpapi"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/oauth"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/proxy"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
	"github.com/groundwall/groundwall/plugin/internal/entrance/metrics"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

func init() { commands = append(commands, proxyCommand) }

type proxyFlags struct {
	server, serversFile, task, principal string

	headers []string
	signIn  bool
	client  oauth.Client
}

func proxyCommand() *cobra.Command {
	var f proxyFlags
	cmd := &cobra.Command{
		Use:   "proxy --bundle DIR [--task TEXT] (--servers FILE | --server NAME (URL | -- COMMAND...))",
		Short: "Stand between an MCP client and its servers, and check each tool call",
		Long: `Stand between an MCP client and its servers, and check each tool call.

The client speaks to the proxy on standard input and output, or with --addr on
Streamable HTTP. A call's task comes from the Groundwall-Task header, from
_meta["groundwall/task"], or from --task.`,
		Example: `  groundwall proxy --bundle policy --server files --task "summarise notes.txt" -- mcp-server-filesystem ./docs
  groundwall proxy --bundle policy --server crm --addr 127.0.0.1:8383 --shadow https://crm.example/mcp
  groundwall proxy --bundle policy --servers .mcp.json --task "commit my changes"`,
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args) },
	}
	settingFlags(cmd, "bundle", "addr", "grounding", "matcher", "shadow", "ledger", "engine", "tls-cert", "tls-key", "console-addr", "approval-wait")
	signInFlags(cmd, &f.client)
	flags := cmd.Flags()
	flags.StringVar(&f.server, "server", "", "the `name` under which the server's tools are pinned")
	flags.StringVar(&f.serversFile, "servers", "", "serve every server in this `file` of a client's settings, with tools named SERVER__TOOL")
	flags.StringVar(&f.task, "task", "", "the user's request, as `text`, for calls that bring no task of their own")
	flags.StringVar(&f.principal, "principal", "", "the `name` of the user behind calls that bring no task (default $USER)")
	flags.StringArrayVar(&f.headers, "header", nil, "send this `header` to the URL; ${NAME} in it is read from the environment")
	flags.BoolVar(&f.signIn, "sign-in", false, "with --addr, sign in to the URL yourself, for every client")
	defaults := config.Default().Proxy
	flags.Duration("proxy-poll", defaults.Poll, "judge no call on live definitions older than this")
	flags.Duration("proxy-cache-ttl", 0, "keep results of tools reviewed as deterministic and read-only for this long")
	flags.Duration("proxy-call-timeout", defaults.CallTimeout, "answer with an error when the server is silent about a request for this long; 0 for never")
	flags.Duration("proxy-start-timeout", defaults.StartTimeout, "with --servers, go on without a server that takes longer to start or to list")
	flags.Bool("proxy-elicit", false, "trust the client to ask its user about held calls")
	flags.String("proxy-metrics-addr", "", "on stdio, serve /metrics and /health on `HOST:PORT`")
	return cmd
}

func (f proxyFlags) run(cmd *cobra.Command, args []string) (err error) {
	ctx := cmd.Context()
	if cmd.Flags().Changed("task") && strings.TrimSpace(f.task) == "" {
		return errors.New("--task is empty")
	}
	// A client starts the proxy of its servers in the project, where the agent can write.
	c, err := bundleSettingsOf(cmd, config.Sources{SkipLocalFile: f.serversFile != ""})
	if err != nil {
		return err
	}
	servers, err := f.servers(cmd, args, c)
	if err != nil {
		return err
	}
	counts := metrics.New()
	g, err := openCountedGate(cmd, c, counts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, g.Close()) }()
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if err := checkPinned(ctx, g, name); err != nil && (c.Shadow || f.serversFile != "") {
			warner(cmd)(err)
		} else if err != nil {
			return err
		}
	}

	log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	guard := mcp.Options{
		Gate: g, Server: f.server, Entrance: mcp.EntranceProxy, Limit: c.Proxy.MaxMessageBytes, Elicit: c.Proxy.Elicit,
		Principal: cmp.Or(f.principal, os.Getenv("USER")), Wait: c.ApprovalWait, Log: log,
	}
	if c.Proxy.CacheTTL > 0 {
		guard.Cache = mcp.NewCache(c.Proxy.CacheTTL, c.Proxy.CacheBytes)
	}
	if f.task != "" {
		task, openErr := g.OpenTask(ctx, gate.Task{Request: f.task, Principal: guard.Principal, TTL: mcp.StandingTaskTTL, Now: time.Now()})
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
	defer consoleBeside(cmd, g)()
	if c.Addr != "" || !guard.KeepsHistory(ctx) { // which needs no model
		go prepare(cmd, g) // the client's handshake does not wait for it
	}
	if c.Shadow {
		log.WarnContext(ctx, shadowWarning)
	}
	return f.serve(cmd, guard, servers, counts)
}

func (f proxyFlags) serve(cmd *cobra.Command, guard mcp.Options, servers map[string]upstream.Endpoint, counts *metrics.Set) error {
	ctx, c := cmd.Context(), guard.Gate.Config()
	team := proxy.Team{Servers: servers, Guard: guard, Settings: c.Proxy, Log: guard.Log}
	one := func() proxy.Options {
		return proxy.Options{Guard: mcp.NewGuard(guard), Server: servers[f.server], Settings: c.Proxy, Log: guard.Log}
	}
	switch {
	case c.Addr != "" && f.serversFile != "":
		return listenProxy(ctx, guard, counts, team.Handler)
	case c.Addr != "":
		return listenProxy(ctx, guard, counts, func(life context.Context, l proxy.Listener) (http.Handler, func()) {
			return proxy.Handler(life, one(), l)
		})
	case c.Proxy.MetricsAddr != "":
		// A client may run the proxy once for each window, and only one gets the port.
		if server, err := listenMetrics(cmd, guard.Gate, counts); err != nil {
			warner(cmd)(fmt.Errorf("proxy.metrics_addr: %w", err))
		} else {
			defer func() { _ = server.Stop(ctx) }()
		}
	}
	if f.serversFile != "" {
		team.Stdio(ctx, cmd.InOrStdin(), cmd.OutOrStdout())
		return nil
	}
	token, end, err := guard.Connect(ctx)
	if err != nil {
		return err
	}
	defer end()
	guard.Token = token
	return proxy.Stdio(ctx, one(), cmd.InOrStdin(), cmd.OutOrStdout())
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

// gateRoutes returns the gate's own routes, with its metrics.
func gateRoutes(g *gate.Gate, counts *metrics.Set) (http.Handler, error) {
	api, err := httpapi.New(g)
	if err != nil {
		return nil, err
	}
	mux := api.Mux()
	mux.Handle("GET /metrics", api.Guard(auth.Auditor, counts.Handler()))
	return mux, nil
}

func listenMetrics(cmd *cobra.Command, g *gate.Gate, counts *metrics.Set) (*entrance.Server, error) {
	routes, err := gateRoutes(g, counts)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/metrics", routes)
	mux.Handle("/health", routes)
	return entrance.Listener{Addr: g.Config().Proxy.MetricsAddr, TLS: g.Config().TLS, Failed: warner(cmd)}.Serve(cmd.Context(), mux)
}

func listenProxy(ctx context.Context, guard mcp.Options, counts *metrics.Set, start func(context.Context, proxy.Listener) (http.Handler, func())) error {
	routes, err := gateRoutes(guard.Gate, counts)
	if err != nil {
		return err
	}
	c := guard.Gate.Config()
	life, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	handler, stop := start(life, proxy.Listener{Addr: config.Loopback(c.Addr), MaxInFlight: c.MaxInFlight, Routes: routes})
	defer stop()
	server, err := entrance.Listener{Addr: c.Addr, TLS: c.TLS, Failed: fail}.Serve(ctx, handler)
	if err != nil {
		return err
	}
	guard.Log.InfoContext(ctx, "listening", "url", server.URL+"/mcp")

	<-life.Done()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.Proxy.ShutdownGrace)
	defer cancel()
	if server.Stop(grace) != nil {
		guard.Log.WarnContext(grace, "cut off the calls that were still running")
	}
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(life)
}
