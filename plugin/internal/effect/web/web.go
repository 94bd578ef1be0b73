// Package web reads URLs as HTTP clients do, and matches them against lists.
//
// Browsers follow the WHATWG standard and most libraries follow RFC 3986. Where
// the two could reach different hosts, [Parse] refuses the URL.
package web

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

const maxURL = 64 << 10

// A URL is where a request goes.
type URL struct {
	Scheme string `json:"scheme"`
	// Host is in lower-case ASCII, without brackets or a final dot.
	Host string `json:"host"`
	Port int    `json:"port"`
	// Path is decoded, and has its dot segments resolved.
	Path string `json:"path"`
	// Local says that the host is an address or a name of the machine itself or
	// of a private network. Names are not looked up.
	Local bool `json:"local"`

	// ambiguous says that servers differ on where the path leads.
	ambiguous bool
}

var defaultPorts = map[string]int{"http": 80, "https": 443, "ws": 80, "wss": 443}

// Parse reads an absolute URL.
func Parse(text string) (URL, error) {
	scheme, rest, ok := strings.Cut(text, "://")
	u := URL{Scheme: strings.ToLower(scheme)}
	switch u.Port = defaultPorts[u.Scheme]; {
	case len(text) > maxURL:
		return URL{}, fmt.Errorf("it is longer than %d bytes", maxURL)
	case strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == 0x7f }):
		return URL{}, errors.New("it has a control character")
	case !ok || u.Port == 0:
		return URL{}, errors.New("it does not start with http://, https://, ws:// or wss://")
	}
	end := strings.IndexAny(rest+"/", "/?#")
	if err := u.authority(rest[:end]); err != nil {
		return URL{}, err
	}
	written := rest[end : end+strings.IndexAny(rest[end:]+"?", "?#")]
	decoded, err := url.PathUnescape(written)
	if err != nil {
		decoded = written
	}
	u.Path = path.Clean("/" + strings.ReplaceAll(decoded, `\`, "/"))
	u.ambiguous = err != nil || strings.ContainsAny(decoded, `\%;`) || strings.Count(decoded, "/") != strings.Count(written, "/") ||
		strings.Contains(decoded, "..")
	return u, nil
}

func (u *URL) authority(text string) error {
	switch {
	case strings.Contains(text, "@"):
		return errors.New("it has a user name, which can pass for the host")
	case strings.ContainsAny(text, `\% `):
		return errors.New("its host has a backslash, a space or a percent sign")
	}
	if colon := strings.LastIndexByte(text, ':'); colon > strings.LastIndexByte(text, ']') {
		port, err := strconv.ParseUint(text[colon+1:], 10, 16)
		if err != nil {
			return errors.New("its port is not a number up to 65535")
		}
		text, u.Port = text[:colon], int(port)
	}
	if inner, ok := strings.CutPrefix(text, "["); ok {
		address, err := netip.ParseAddr(strings.TrimSuffix(inner, "]"))
		if err != nil || !address.Is6() || !strings.HasSuffix(inner, "]") {
			return errors.New("its host is not an IPv6 address")
		}
		u.Host, u.Local = address.Unmap().String(), private(address.Unmap())
		return nil
	}
	return u.name(strings.TrimSuffix(text, "."))
}

func (u *URL) name(text string) error {
	host := strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, text)
	if strings.ContainsFunc(host, func(r rune) bool { return r >= 0x80 }) {
		// Clients agree only on names that need no mapping. The versions of
		// IDNA differ on these four characters even so.
		ascii, err := idna.Registration.ToASCII(host)
		if err != nil || strings.ContainsAny(host, "ßς\u200c\u200d") {
			return errors.New("its host has characters that clients map in different ways")
		}
		host = ascii
	}
	labels := strings.Split(host, ".")
	if slices.Contains(labels, "") || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
		return errors.New("its host is not a host name")
	}
	u.Host = host
	last := labels[len(labels)-1]
	if last[0] > '9' || last[0] < '0' {
		u.Local = len(labels) == 1 || slices.Contains([]string{"localhost", "local", "localdomain", "internal", "lan", "home", "arpa", "svc"}, last)
		return nil
	}
	address, err := netip.ParseAddr(host)
	if err != nil {
		return errors.New("its host is a number, and not four decimal bytes")
	}
	u.Local = private(address)
	return nil
}

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	reserved   = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/32"), netip.MustParsePrefix("2002::/16"), // these wrap IPv4 addresses
	}
)

func private(address netip.Addr) bool {
	return !address.IsGlobalUnicast() || address.IsPrivate() || address.Is6() && !globalIPv6.Contains(address) ||
		slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(address) })
}
