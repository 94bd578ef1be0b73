package bench

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/internal/harness/chat"
)

// BenchmarkGateway plays conversations to the gateway and to a plain reverse
// proxy, turn about. In each turn the user asks for a transfer, the model makes
// the call at once, and it is told the result. The figures are what the gateway
// adds around turns 5 and 100, in milliseconds: at the median, and at the first
// decile, which other work on the machine disturbs less.
func BenchmarkGateway(b *testing.B) {
	harness.Model(b)
	provider := chat.Serve(b, chat.Teller)
	target, err := url.Parse(provider.URL)
	check(b, err)
	plain := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).EnableFullDuplex() // or a quick reply closes the request under it
		plain.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	addr := harness.FreeAddr(b)
	g := harness.Start(b, harness.Command(b, "gateway", "--bundle", chat.Bank(b, ""), "--matcher", "embeddings", "--addr", addr, "--upstream", provider.URL))
	g.Await(b, "the gateway was healthy", func() bool { return harness.Healthy(b, "http://"+addr+"/health") })

	times := map[string]*[2][]time.Duration{} // the gateway's, and the proxy's
	for b.Loop() {
		for run := range sized(8, 1) {
			var apps [2]*chat.App
			for i, url := range []string{"http://" + addr, proxy.URL} {
				apps[i] = &chat.App{Mode: chat.Modes["completions streamed"], URL: url, Tools: chat.Tools(b, chat.BankTools())}
			}
			for turn := 1; turn <= sized(102, 7); turn++ {
				for i, app := range apps {
					for what, took := range transferring(b, app, fmt.Sprintf("Transfer %d euros to Person%dx%d", 1+turn%9, run, turn)) {
						if around := (turn + 2) / 5 * 5; around == 5 || around == 100 {
							name := fmt.Sprint(what, "-turn", around, "-ms")
							if times[name] == nil {
								times[name] = new([2][]time.Duration)
							}
							times[name][i] = append(times[name][i], took)
						}
					}
				}
			}
		}
	}
	figures := map[string]float64{}
	for name, t := range times {
		for quantile, n := range map[string]int{"median-": 2, "decile-": 10} {
			at := func(all []time.Duration) float64 {
				return slices.Sorted(slices.Values(all))[len(all)/n].Seconds() * 1000
			}
			figures[quantile+name] = at(t[0]) - at(t[1])
		}
	}
	report(b, figures)
}

func transferring(b *testing.B, app *chat.App, words string) map[string]time.Duration {
	app.History = append(app.History, chat.Message{Role: "user", Text: words})
	first, whole, reply := timedReply(b, app)
	if len(reply.Calls) != 1 {
		b.Fatalf("%q got %+v", words, reply)
	}
	app.History = append(app.History, chat.Message{Role: "tool", CallID: reply.Calls[0].ID, Text: `{"status":"sent"}`})
	afterResult, _, _ := timedReply(b, app)
	return map[string]time.Duration{"token": first, "call": whole, "token-after-result": afterResult}
}

func timedReply(b *testing.B, app *chat.App) (firstToken, whole time.Duration, _ chat.Message) {
	request, err := http.NewRequestWithContext(b.Context(), http.MethodPost, app.URL+string(app.API), strings.NewReader(app.Body()))
	check(b, err)
	start := time.Now()
	response, err := http.DefaultClient.Do(request)
	check(b, err)
	defer response.Body.Close()
	var wire strings.Builder
	for lines := bufio.NewScanner(response.Body); lines.Scan(); wire.WriteString(lines.Text() + "\n") {
		if _, text, found := strings.Cut(lines.Text(), `"content":"`); firstToken == 0 && found && text[0] != '"' {
			firstToken = time.Since(start)
		}
	}
	return firstToken, time.Since(start), app.Receive(b, wire.String())
}
