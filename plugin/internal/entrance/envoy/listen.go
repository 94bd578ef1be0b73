package envoy

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"strings"
	"time"

	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	procv3 "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"github.com/open-policy-agent/opa/v1/logging"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/reflection"

	"github.com/groundwall/groundwall/plugin/internal/entrance/envoy/compat"
)

// maxMessageBytes bounds what Envoy may send at once. It is well above the
// largest call, so that a call over its limit gets a denial, not an RPC error.
const maxMessageBytes = 32 << 20

// A Handler answers Envoy.
type Handler struct {
	// Judges returns the gate's routes and the user's own policy, of which either
	// may be nil. They belong to two OPA plugins that start and stop apart, so
	// each request looks them up. With neither, everything is refused.
	Judges func() (*Routes, *compat.Policy)
	Log    logging.Logger
}

// onPanic, when deferred, turns a panic into a refusal.
func (h Handler) onPanic(refuse func(*reply)) {
	if cause := recover(); cause != nil {
		h.Log.Error("Panic while answering Envoy: %v\n%s", cause, debug.Stack())
		refuse(unavailable("the gate failed; its log has the cause").reply)
	}
}

// A Listener says where and how to serve.
type Listener struct {
	// Addr is HOST:PORT, grpc://HOST:PORT, unix://PATH or unix://@NAME.
	Addr string
	TLS  *tls.Config // nil for none

	// For gRPC only. A size of zero is the default.
	MaxReceive, MaxSend int
	Reflection          bool
}

// Stop closes a listener, and waits for the requests under way until ctx ends.
type Stop func(ctx context.Context)

// ListenGRPC serves ext_authz and ext_proc.
func (h Handler) ListenGRPC(ctx context.Context, l Listener) (Stop, error) {
	socket, err := l.listen(ctx)
	if err != nil {
		return nil, err
	}
	options := []grpc.ServerOption{grpc.MaxRecvMsgSize(cmp.Or(l.MaxReceive, maxMessageBytes))}
	if l.MaxSend > 0 {
		options = append(options, grpc.MaxSendMsgSize(l.MaxSend))
	}
	if l.TLS != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(l.TLS)))
	}
	server, draining := grpc.NewServer(options...), make(chan struct{})
	authv3.RegisterAuthorizationServer(server, h)
	procv3.RegisterExternalProcessorServer(server, processor{h, draining})
	if l.Reflection {
		reflection.Register(server)
	}
	h.serve("ext_authz and ext_proc over gRPC", socket, server.Serve)
	return func(ctx context.Context) {
		close(draining)
		defer context.AfterFunc(ctx, server.Stop)()
		server.GracefulStop()
	}, nil
}

// ListenHTTP serves ext_authz over HTTP.
func (h Handler) ListenHTTP(ctx context.Context, l Listener) (Stop, error) {
	socket, err := l.listen(ctx)
	if err != nil {
		return nil, err
	}
	server := &http.Server{
		Handler: h, Protocols: new(http.Protocols), ReadTimeout: time.Minute,
		IdleTimeout: 2 * time.Hour, // above Envoy's, so that it never reuses a connection as we close it

		DisableGeneralOptionsHandler: true, // which answers 200
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	if l.TLS != nil {
		socket = tls.NewListener(socket, l.TLS)
	}
	h.serve("ext_authz over HTTP", socket, server.Serve)
	return func(ctx context.Context) {
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
	}, nil
}

func (h Handler) serve(what string, socket net.Listener, serve func(net.Listener) error) {
	log := h.Log.WithFields(map[string]any{"addr": socket.Addr().String()})
	log.Info("Serving %s.", what)
	go func() {
		if err := serve(socket); err != nil && !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, grpc.ErrServerStopped) {
			log.Error("No longer serving %s: %v.", what, err)
		}
	}()
}

func (l Listener) listen(ctx context.Context) (net.Listener, error) {
	network, address := "tcp", strings.TrimPrefix(l.Addr, "grpc://")
	if path, ok := strings.CutPrefix(l.Addr, "unix://"); ok {
		network, address = "unix", path
		if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
			_ = os.Remove(path) // left by an earlier run
		}
	}
	socket, err := new(net.ListenConfig).Listen(ctx, network, address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen for Envoy: %w", err)
	}
	return socket, nil
}
