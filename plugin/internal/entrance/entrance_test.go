package entrance

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

func TestReadBody(t *testing.T) {
	for name, c := range map[string]struct {
		body   io.Reader
		length int64
		want   error
	}{
		"at the limit":        {strings.NewReader("1234"), 4, nil},
		"chunked, at it":      {strings.NewReader("1234"), -1, nil},
		"chunked, past it":    {strings.NewReader("12345"), -1, ErrTooLarge},
		"announced, not read": {iotest.ErrReader(io.ErrClosedPipe), 5, ErrTooLarge},
		"cut short":           {iotest.ErrReader(io.ErrUnexpectedEOF), 4, io.ErrUnexpectedEOF},
	} {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", c.body)
		r.ContentLength = c.length
		if got, err := ReadBody(r, 4); !errors.Is(err, c.want) || err == nil && string(got) != "1234" {
			t.Errorf("%s: got %q, %v; want %v", name, got, err, c.want)
		}
	}
}

func TestAPlaceIsFreeAgainOnceLeft(t *testing.T) {
	l := NewLimit(1)
	first, second := l.Enter(), l.Enter()
	l.Leave()
	if third := l.Enter(); first != nil || !errors.Is(second, ErrOverloaded) || third != nil {
		t.Errorf("got %v, %v and %v", first, second, third)
	}
}

func TestAClientThatSendsAllBeforeItReadsGetsItsRefusal(t *testing.T) {
	refuse := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(RetryLater(w.Header())) })
	for network, addr := range map[string]string{"tcp": ":0", "unix": "unix://" + filepath.Join(t.TempDir(), "s")} {
		server, err := Listener{Addr: addr, Failed: func(err error) { t.Error(err) }}.Serve(t.Context(), refuse)
		if err != nil {
			t.Fatal(err)
		}
		_, place, _ := strings.Cut(server.URL, "://")
		if network == "tcp" && !strings.HasPrefix(place, "127.0.0.1:") {
			t.Errorf("an address with no host is served at %s", server.URL)
		}
		conn, err := new(net.Dialer).DialContext(t.Context(), network, place)
		if err != nil {
			t.Fatal(err)
		}
		body := strings.Repeat("x", 8<<20)
		if _, err := fmt.Fprintf(conn, "POST / HTTP/1.1\r\nHost: gate\r\nContent-Length: %d\r\n\r\n%s", len(body), body); err != nil {
			t.Errorf("%s: %v", network, err)
		}
		if status, _ := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(status, "429") {
			t.Errorf("%s: got %q", network, status)
		}
		if err := errors.Join(conn.Close(), server.Stop(t.Context())); err != nil {
			t.Error(err)
		}
	}
}
