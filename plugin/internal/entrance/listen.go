package entrance

import (
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
)

const (
	headerTimeout  = 10 * time.Second
	readTimeout    = time.Minute
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64<<10 - 4096 // net/http adds that much

	// proxyIdleTimeout is above Envoy's, so that it never reuses a connection as we close it.
	proxyIdleTimeout = 2 * time.Hour
)

// Socket listens on HOST:PORT, unix://PATH or unix://@NAME.
func Socket(ctx context.Context, addr string) (net.Listener, error) {
	network := "tcp"
	if path, ok := strings.CutPrefix(addr, "unix://"); ok {
		network, addr = "unix", path
		if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
			_ = os.Remove(path) // left by an earlier run
		}
	}
	return new(net.ListenConfig).Listen(ctx, network, addr)
}

// A Listener says where and how to serve HTTP.
type Listener struct {
	// Addr is as for [Socket]. Without a host it is on loopback.
	Addr string
	TLS  config.TLS
	// ForProxy is for a proxy as the client, which keeps its connections for
	// long, may speak HTTP/2 without TLS, and has its own limit on headers.
	ForProxy bool
	// Failed hears why, if serving ends by itself.
	Failed func(error)
}

// A Server is a listener that is being served.
type Server struct {
	// URL is where it listens, with the port that it was given.
	URL    string
	server *http.Server
}

// Serve starts to serve handler.
func (l Listener) Serve(ctx context.Context, handler http.Handler) (*Server, error) {
	secure, err := l.TLS.Server()
	if err != nil {
		return nil, err
	}
	socket, err := Socket(ctx, config.Loopback(l.Addr))
	if err != nil {
		return nil, err
	}
	scheme := "http"
	if secure != nil {
		scheme, socket = "https", tls.NewListener(socket, secure)
	}
	if socket.Addr().Network() == "unix" {
		scheme = "unix"
	}
	s := &Server{URL: scheme + "://" + socket.Addr().String(), server: l.server(handler)}
	go func() {
		if err := s.server.Serve(socket); !errors.Is(err, http.ErrServerClosed) {
			l.Failed(err)
		}
	}()
	return s, nil
}

func (l Listener) server(handler http.Handler) *http.Server {
	s := &http.Server{
		Handler:           Draining(handler.ServeHTTP),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       readTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,

		DisableGeneralOptionsHandler: true, // which answers 200, and to Envoy that allows
	}
	if l.ForProxy {
		s.ReadHeaderTimeout, s.IdleTimeout, s.MaxHeaderBytes = readTimeout, proxyIdleTimeout, http.DefaultMaxHeaderBytes
		s.Protocols = new(http.Protocols)
		s.Protocols.SetHTTP1(true)
		s.Protocols.SetHTTP2(true)
		s.Protocols.SetUnencryptedHTTP2(true)
	}
	return s
}

// Stop takes no more requests, and waits for those under way until ctx ends.
func (s *Server) Stop(ctx context.Context) error {
	return errors.Join(s.server.Shutdown(ctx), s.server.Close())
}
