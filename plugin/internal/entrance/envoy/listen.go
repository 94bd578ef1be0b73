package envoy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	procv3 "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"github.com/open-policy-agent/opa/v1/logging"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/reflection"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance"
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
	TLS  config.TLS

	// For gRPC only. A size of zero is the default.
	MaxReceive, MaxSend int
	Reflection          bool
}

// Stop closes a listener, and waits for the requests under way until ctx ends.
type Stop func(ctx context.Context)

// ListenGRPC serves ext_authz and ext_proc.
func (h Handler) ListenGRPC(ctx context.Context, l Listener) (Stop, error) {
	secure, err := l.TLS.Server()
	if err != nil {
		return nil, err
	}
	socket, err := entrance.Socket(ctx, strings.TrimPrefix(l.Addr, "grpc://"))
	if err != nil {
		return nil, fmt.Errorf("cannot listen for Envoy: %w", err)
	}
	options := []grpc.ServerOption{grpc.MaxRecvMsgSize(cmp.Or(l.MaxReceive, maxMessageBytes))}
	if l.MaxSend > 0 {
		options = append(options, grpc.MaxSendMsgSize(l.MaxSend))
	}
	if secure != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(secure)))
	}
	server, draining := grpc.NewServer(options...), make(chan struct{})
	authv3.RegisterAuthorizationServer(server, h)
	procv3.RegisterExternalProcessorServer(server, processor{h, draining})
	if l.Reflection {
		reflection.Register(server)
	}
	h.Log.WithFields(map[string]any{"addr": socket.Addr().String()}).Info("Serving ext_authz and ext_proc over gRPC.")
	go func() {
		if err := server.Serve(socket); err != nil && !errors.Is(err, grpc.ErrServerStopped) {
			h.Log.Error("No longer serving ext_authz and ext_proc over gRPC: %v.", err)
		}
	}()
	return func(ctx context.Context) {
		close(draining)
		defer context.AfterFunc(ctx, server.Stop)()
		server.GracefulStop()
	}, nil
}

// ListenHTTP serves ext_authz over HTTP.
func (h Handler) ListenHTTP(ctx context.Context, l Listener) (Stop, error) {
	server, err := entrance.Listener{Addr: l.Addr, TLS: l.TLS, ForProxy: true, Failed: func(err error) {
		h.Log.Error("No longer serving ext_authz over HTTP: %v.", err)
	}}.Serve(ctx, h)
	if err != nil {
		return nil, fmt.Errorf("cannot listen for Envoy: %w", err)
	}
	h.Log.WithFields(map[string]any{"addr": server.URL}).Info("Serving ext_authz over HTTP.")
	return func(ctx context.Context) { _ = server.Stop(ctx) }, nil // what is cut off, Envoy reports
}
