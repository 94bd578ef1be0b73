package entrance

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
)

// sending starts a listener, and returns a function that gives the status line for a request.
func sending(t *testing.T) func(request string) string {
	t.Helper()
	read := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := ReadBody(r, 1<<10); err != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
	})
	server, err := Listener{Addr: "127.0.0.1:0", Failed: func(err error) { t.Error(err) }}.Serve(t.Context(), read)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Stop(t.Context()) })
	return func(request string) string {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(server.URL, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		_, _ = io.WriteString(conn, request)
		status, _ := bufio.NewReader(conn).ReadString('\n')
		return status
	}
}

func TestHeadersMayHave64KiB(t *testing.T) {
	send := sending(t)
	harness.Limits(t, []harness.Limit{{What: "headers", Most: 64 << 10, Past: "431", Try: func(n int) error {
		const start, end = "GET / HTTP/1.1\r\nHost: gate\r\nA: ", "\r\n\r\n"
		if status := send(start + strings.Repeat("a", n-len(start+end)) + end); !strings.Contains(status, "200") {
			return errors.New(status)
		}
		return nil
	}}})
}

func TestASlowClientIsDropped(t *testing.T) {
	if !harness.Long() {
		t.Skip("it waits for over a minute; set GROUNDWALL_TEST_LONG")
	}
	send := sending(t)
	for request, patience := range map[string]time.Duration{
		"POST / HTTP/1.1\r\nHost: gate\r\n":                           10 * time.Second,
		"POST / HTTP/1.1\r\nHost: gate\r\nContent-Length: 2\r\n\r\n{": time.Minute,
	} {
		harness.Within(t, "a slow client", 64<<20, func() {
			start := time.Now()
			if status := send(request); strings.Contains(status, "200") || time.Since(start) < patience {
				t.Errorf("%q: got %q after %v", request, status, time.Since(start))
			}
		})
	}
}
