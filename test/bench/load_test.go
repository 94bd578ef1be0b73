package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// A client has one connection. It is leaner than http.Client, because the load
// generator shares the machine, and its own cost would hide the servers'.
type client struct {
	conn   net.Conn
	reader *bufio.Reader
	reply  bytes.Buffer
}

func dial(b *testing.B, url string) *client {
	conn, err := new(net.Dialer).DialContext(b.Context(), "tcp", strings.TrimPrefix(url, "http://"))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = conn.Close() })
	return &client{conn: conn, reader: bufio.NewReader(conn)}
}

// An exchange is a request, ready to send, and text that its reply must hold.
type exchange struct{ request, want []byte }

func post(path string, header http.Header, body, want string) exchange {
	var request bytes.Buffer
	fmt.Fprintf(&request, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n", path, len(body))
	_ = header.Write(&request) // a buffer takes everything
	request.WriteString("\r\n" + body)
	return exchange{request.Bytes(), []byte(want)}
}

// do returns how long e took, and leaves the body in c.reply.
func (c *client) do(e exchange) (time.Duration, error) {
	start := time.Now()
	if _, err := c.conn.Write(e.request); err != nil {
		return 0, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	c.reply.Reset()
	if _, err := io.Copy(&c.reply, response.Body); err != nil {
		return 0, err
	}
	if !bytes.Contains(c.reply.Bytes(), e.want) {
		return 0, fmt.Errorf("no %s in the reply: %s %s", e.want, response.Status, &c.reply)
	}
	return time.Since(start), nil
}

func (c *client) must(b *testing.B, e exchange) time.Duration {
	took, err := c.do(e)
	if err != nil {
		b.Fatal(err)
	}
	return took
}

// A load is clients that each repeat one exchange, as fast as it is answered.
type load struct {
	clients   []*client
	exchanges []exchange

	times   times
	elapsed time.Duration
}

func (l *load) add(c *client, e exchange) {
	l.clients, l.exchanges = append(l.clients, c), append(l.exchanges, e)
}

func (l *load) run(b *testing.B, round time.Duration) {
	var all sync.WaitGroup
	each, start := make([]times, len(l.clients)), time.Now()
	for i, c := range l.clients {
		all.Go(func() {
			for time.Since(start) < round {
				took, err := c.do(l.exchanges[i])
				if err != nil {
					b.Error(err)
					return
				}
				each[i] = append(each[i], took)
			}
		})
	}
	if all.Wait(); b.Failed() {
		b.FailNow()
	}
	l.times, l.elapsed = append(l.times, slices.Concat(each...)...), l.elapsed+time.Since(start)
}

func (l *load) perSecond() float64 { return float64(len(l.times)) / l.elapsed.Seconds() }

type times []time.Duration

// ms returns a percentile in milliseconds.
func (t times) ms(percentile int) float64 {
	slices.Sort(t)
	return t[len(t)*percentile/100].Seconds() * 1000
}

// report prints figures by unit, in place of the time of the loop.
func report(b *testing.B, figures map[string]float64) {
	b.ReportMetric(0, "ns/op")
	for unit, value := range figures {
		b.ReportMetric(value, unit)
	}
}
