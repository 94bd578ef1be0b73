package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
)

// TLS names the PEM files that secure every listener of ours.
type TLS struct {
	Cert string `mapstructure:"cert"`
	Key  string `mapstructure:"key"`
	// ClientCA, if set, demands a client certificate that it signed.
	ClientCA string `mapstructure:"client_ca"`
}

func (t TLS) validate() error {
	if (t.Cert == "") != (t.Key == "") || t.Cert == "" && t.ClientCA != "" {
		return errors.New("tls needs both cert and key")
	}
	return nil
}

// Server returns the TLS configuration of a listener, or nil if TLS is off.
func (t TLS) Server() (*tls.Config, error) {
	if t.Cert == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(t.Cert, t.Key)
	if err != nil {
		return nil, fmt.Errorf("tls: %w", err)
	}
	c := &tls.Config{
		MinVersion: tls.VersionTLS12,
		NextProtos: []string{"h2", "http/1.1"},
		// Reading the files at each handshake picks up a renewed certificate.
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			if renewed, err := tls.LoadX509KeyPair(t.Cert, t.Key); err == nil {
				return &renewed, nil
			}
			return &pair, nil
		},
	}
	if t.ClientCA != "" {
		pem, err := os.ReadFile(t.ClientCA)
		if err != nil {
			return nil, fmt.Errorf("tls: %w", err)
		}
		c.ClientAuth, c.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
		if !c.ClientCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("tls: %s holds no certificate", t.ClientCA)
		}
	}
	return c, nil
}

// Loopback gives an address that names no host, such as ":8282", the loopback host.
func Loopback(addr string) string {
	if port, ok := strings.CutPrefix(addr, ":"); ok {
		return net.JoinHostPort("127.0.0.1", port)
	}
	return addr
}
