package entrance

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// hopHeaders describe one connection, or the bytes of one body on it.
var hopHeaders = []string{
	"Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection", "Te", "Trailer",
	"Transfer-Encoding", "Upgrade", "Http2-Settings", "Expect", "Content-Length", "Alt-Svc",
}

// EndToEnd returns a copy of the headers that a proxy passes on, but for those named.
func EndToEnd(h http.Header, without ...string) http.Header {
	kept := h.Clone()
	for _, name := range slices.Concat(hopHeaders, without, strings.Split(strings.Join(h.Values("Connection"), ","), ",")) {
		kept.Del(strings.TrimSpace(name))
	}
	return kept
}

// IsLoopback reports whether a host, with or without a port, is this machine by its very name.
func IsLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}
