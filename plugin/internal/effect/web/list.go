package web

import (
	"fmt"
	"strings"
)

// An Entry of an allowlist or a blocklist is written
//
//	[scheme://]host[:port][/path]
//
// The host may be *.example.com for the subdomains of one, or * for any that is
// not local. The port may be *. The path covers everything below it.
type Entry struct {
	URL
	anyScheme, anyPort, portGiven, wildcard bool
}

// ParseEntry reads an entry.
func ParseEntry(text string) (Entry, error) {
	var e Entry
	scheme, rest, ok := strings.Cut(text, "://")
	if !ok {
		scheme, rest, e.anyScheme = "https", text, true
	}
	authority, below, _ := strings.Cut(rest, "/")
	authority, e.anyPort = strings.CutSuffix(authority, ":*")
	e.portGiven = strings.LastIndexByte(authority, ':') > strings.LastIndexByte(authority, ']')
	if e.wildcard = authority == "*" || strings.HasPrefix(authority, "*.") || strings.HasPrefix(authority, "*:"); e.wildcard {
		authority = "any" + authority[1:]
	}
	var err error
	if e.URL, err = Parse(scheme + "://" + authority + "/" + below); err != nil {
		return Entry{}, fmt.Errorf("%q is not a site: %w", text, err)
	}
	if strings.ContainsAny(below, "*?#") {
		return Entry{}, fmt.Errorf("%q has a wildcard or a query in its path; a path covers all that is below it", text)
	}
	if e.wildcard {
		e.Host = strings.TrimPrefix(e.Host, "any")
	}
	return e, nil
}

// Allows reports whether u surely lies within the entry. An entry without a
// scheme means https, and one without a port means the scheme's own.
func (e Entry) Allows(u URL) bool {
	return u.Scheme == e.Scheme && (e.anyPort || u.Port == e.Port) && e.hosts(u) && (e.Host != "" || !u.Local) &&
		(e.Path == "/" || !u.ambiguous && within(u.Path, e.Path))
}

// Blocks reports whether u may lie within the entry. What the entry leaves out
// matches anything, and case is ignored.
func (e Entry) Blocks(u URL) bool {
	return (e.anyScheme || u.Scheme == e.Scheme) && (!e.portGiven || u.Port == e.Port) && e.hosts(u) &&
		(e.Path == "/" || u.ambiguous || within(strings.ToLower(u.Path), strings.ToLower(e.Path)))
}

func (e Entry) hosts(u URL) bool {
	if e.wildcard {
		return strings.HasSuffix(u.Host, e.Host)
	}
	return u.Host == e.Host
}

func within(path, folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }
