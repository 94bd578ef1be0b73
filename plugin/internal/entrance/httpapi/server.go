package httpapi

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
)

const (
	readTimeout   = time.Minute
	idleTimeout   = 2 * time.Minute
	maxHeaderSize = 64 << 10
)

// Server is a listener that is being served.
type Server struct {
	// URL is where it listens, with the port that it was given.
	URL    string
	server *http.Server
}

// Listen serves handler on addr, with TLS if that is set up. If serving ends
// by itself, failed hears why.
func Listen(ctx context.Context, addr string, secure config.TLS, handler http.Handler, failed func(error)) (*Server, error) {
	tlsConfig, err := secure.Server()
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", config.Loopback(addr))
	if err != nil {
		return nil, err
	}
	s := &Server{URL: "http://" + listener.Addr().String(), server: &http.Server{
		Handler:           Draining(handler.ServeHTTP),
		ReadHeaderTimeout: readTimeout / 6,
		ReadTimeout:       readTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderSize,
	}}
	if tlsConfig != nil {
		s.URL, listener = "https://"+listener.Addr().String(), tls.NewListener(listener, tlsConfig)
	}
	go func() {
		if err := s.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			failed(err)
		}
	}()
	return s, nil
}

// Stop takes no more requests, and waits for those under way until ctx ends.
func (s *Server) Stop(ctx context.Context) error {
	return errors.Join(s.server.Shutdown(ctx), s.server.Close())
}
