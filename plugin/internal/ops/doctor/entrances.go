package doctor

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/auth"
	"github.com/groundwall/groundwall/plugin/internal/entrance/console"
)

// notWebURL leaves out the value, which may hold a secret.
const notWebURL = "it is not an https:// or http:// URL"

// entrances checks how people and programs reach a gate. It binds no port, since a gate may have it.
func (v *visit) entrances(ctx context.Context) {
	for _, setting := range [][2]string{
		{"addr", v.Addr}, {"console.addr", v.Console.Addr}, {"proxy.metrics_addr", v.Proxy.MetricsAddr},
		{"envoy.grpc_addr", v.Envoy.GRPCAddr}, {"envoy.http_addr", v.Envoy.HTTPAddr},
	} {
		key, addr := setting[0], setting[1]
		if _, _, err := net.SplitHostPort(addr); err != nil && addr != "" && !strings.HasPrefix(addr, "unix://") {
			v.note(key, Failure, err.Error(), "write HOST:PORT, or :PORT for loopback")
		}
	}
	v.tls()
	v.judge("roles", auth.Examine(ctx, v.Config), "credentials can be checked", "check identity.jwks, or the token files in the state folder")
	if v.Console.Addr != "" {
		v.judge("console", console.Examine(v.Config), "it has a way to sign in", "set both identity and console.client_id, or neither")
	}
	if v.Webhook.URL != "" && config.WebURL(v.Webhook.URL) == nil {
		v.note("webhook.url", Warning, notWebURL, "correct it, or no hold is announced")
	}
}

func (v *visit) tls() {
	const mend = "set tls.cert and tls.key to a current certificate and its key, in PEM"
	server, err := v.TLS.Server()
	if server == nil && err == nil {
		return
	}
	var certificate *x509.Certificate
	if err == nil {
		certificate, err = leaf(server)
	}
	if err != nil {
		v.note("tls", Failure, err.Error(), mend)
		return
	}
	detail := fmt.Sprintf("the certificate ends on %s", certificate.NotAfter.Format(time.DateOnly))
	switch left := time.Until(certificate.NotAfter); {
	case left < 0:
		v.note("tls", Failure, detail, mend)
	case left < 7*24*time.Hour:
		v.note("tls", Warning, detail, "renew it")
	default:
		v.note("tls", OK, detail, "")
	}
}

func leaf(server *tls.Config) (*x509.Certificate, error) {
	if server.GetCertificate == nil {
		return server.Certificates[0].Leaf, nil
	}
	pair, err := server.GetCertificate(&tls.ClientHelloInfo{})
	if err != nil {
		return nil, err
	}
	return pair.Leaf, nil
}
