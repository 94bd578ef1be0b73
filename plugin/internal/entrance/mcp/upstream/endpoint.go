// Package upstream is the side of Groundwall that talks to an MCP server,
// whether that is a command on stdio or a URL on Streamable HTTP.
//
// [ListTools] asks a server for its tools. A [Conn] carries someone else's
// messages, and requests of our own beside them. A [Bridge] makes a command
// answer like a URL.
package upstream

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// An Endpoint says how to reach a server. One of URL, Command and Local is set.
type Endpoint struct {
	URL       string
	Header    http.Header       // sent with every request to URL
	Transport http.RoundTripper // nil for the default

	Command []string
	Env     []string // NAME=value, beside the variables that it inherits
	Dir     string
	Stderr  io.Writer // takes the command's standard error and stray output, concurrently; nil discards

	// Local starts a server inside this process, which sends through receive.
	Local func(receive func(*wire.Message)) Link

	// Handshake says that the server is greeted with initialize. One that
	// speaks only the stateless revision is then translated.
	Handshake bool

	Limit int // the largest message in bytes; 0 for [wire.DefaultLimit]
}

// Check returns an error unless e names a command or an HTTP URL.
func (e Endpoint) Check() error {
	if (e.URL == "") == (len(e.Command) == 0) && e.Local == nil {
		return errors.New("an MCP server is either a URL or a command")
	}
	if e.URL == "" {
		if len(e.Header) > 0 {
			return errors.New("headers are for a URL: a command takes its credentials from the environment")
		}
		return nil
	}
	if config.WebURL(e.URL) == nil {
		return errors.New("the server's URL must begin with http:// or https://, and a command must follow --")
	}
	return nil
}

func (e Endpoint) limit() int { return cmp.Or(e.Limit, wire.DefaultLimit) }

func (e Endpoint) stderr() io.Writer {
	if e.Stderr == nil {
		return io.Discard
	}
	return e.Stderr
}

// Do sends an HTTP request to the server. It follows a redirect only within the
// server's own origin, since the request carries credentials. Its errors leave
// out the URL, which may hold a key.
func (e Endpoint) Do(req *http.Request) (*http.Response, error) {
	for name, values := range e.Header {
		req.Header[name] = values
	}
	client := http.Client{Transport: cmp.Or(e.Transport, Transport), CheckRedirect: sameOrigin}
	resp, err := client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach the MCP server: %w", failure.Err)
	}
	return resp, err
}

// Transport is the default of [Endpoint.Transport].
var Transport = func() http.RoundTripper {
	standard, ok := http.DefaultTransport.(*http.Transport)
	if !ok {
		return http.DefaultTransport
	}
	t := standard.Clone()
	t.MaxIdleConnsPerHost = 64
	t.DisableCompression = true // wire.Body decompresses, under a limit
	return t
}()

func sameOrigin(next *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) > 3 || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host || next.Method != first.Method {
		return fmt.Errorf("it redirects to %s://%s%s: give that URL if you trust it", next.URL.Scheme, next.URL.Host, next.URL.Path)
	}
	return nil
}

var (
	headerName = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")
	variable   = regexp.MustCompile(`\$\{[A-Za-z_][A-Za-z0-9_]*\}`)
)

// Headers reads lines such as "Authorization: Bearer ${TOKEN}", taking each
// ${NAME} from the environment, so that no secret stands in a command line or
// a settings file. Its errors never quote a value.
func Headers(lines []string) (http.Header, error) {
	h := http.Header{}
	for i, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		if !ok || !headerName.MatchString(name) {
			return nil, fmt.Errorf(`header %d is not of the form "Name: value"`, i+1)
		}
		var err error
		value = variable.ReplaceAllStringFunc(value, func(ref string) string {
			key := ref[2 : len(ref)-1]
			found := strings.TrimSpace(os.Getenv(key))
			if found == "" {
				err = fmt.Errorf("header %s: the environment variable %s is not set", name, key)
			}
			return found
		})
		if err != nil {
			return nil, err
		}
		if strings.ContainsAny(value, "\r\n\x00") {
			return nil, fmt.Errorf("header %s: the value holds a line break", name)
		}
		h.Add(name, strings.TrimSpace(value))
	}
	return h, nil
}
