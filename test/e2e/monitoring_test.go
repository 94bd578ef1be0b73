package e2e

import (
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	spans "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/groundwall/groundwall/internal/harness"
)

const heldTransfer = `{"tool":"transfer","arguments":{"to":"Bob","amount":1500}}`

func bankCopy(t *testing.T) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(harness.Root("bundles", "bank"))); err != nil {
		t.Fatal(err)
	}
	return dir
}

func monitoringFile(t *testing.T, name string) string {
	text, err := os.ReadFile(harness.Root("docs", "monitoring", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEachAlertFiresForItsTroubleAlone(t *testing.T) {
	t.Parallel()
	out, err := exec.CommandContext(t.Context(), harness.Program(t, "promtool"), "test", "rules", "testdata/monitoring/alerts_test.yaml").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func TestPrometheusAnswersTheDashboardAndTheAlerts(t *testing.T) {
	t.Parallel()
	bundle, addr := bankCopy(t), harness.FreeAddr(t)
	g := harness.Serve(t, bundle, "--grounding", "off", "--engine", "interpreter")
	config := harness.Write(t, filepath.Join(t.TempDir(), "prometheus.yaml"), fmt.Sprintf(`
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs:
  - job_name: groundwall
    authorization: {credentials_file: %q}
    static_configs: [{targets: [%q]}]
`, harness.Root("docs", "monitoring", "alerts.yaml"), filepath.Join(g.State, "auditor.token"), strings.TrimPrefix(g.URL, "http://")))
	prometheus := harness.Start(t, exec.CommandContext(t.Context(), harness.Program(t, "prometheus"),
		"--config.file", config, "--storage.tsdb.path", t.TempDir(), "--web.listen-address", addr))
	await := func(query string) {
		t.Helper()
		prometheus.Await(t, "an answer to "+query, func() bool {
			status, reply, _ := harness.Send(t, http.MethodGet, "http://"+addr+"/api/v1/query?query="+url.QueryEscape(query), nil, nil)
			if status == http.StatusBadRequest {
				t.Fatalf("%s: %s", query, reply)
			}
			return strings.Contains(reply, `"value"`)
		})
	}

	task := g.Open(t, "Pay Bob")
	hold := g.Ask(t, "admit", task, heldTransfer).Hold
	g.Ask(t, "admit", task, `{"tool":"get_account_summary"}`)
	await(`groundwall_holds_pending == 1`)
	await(`groundwall_calls_total{server="banking", tool="transfer", decision="review", mode="enforce"} == 1`)
	harness.Must(t, "approvals", "deny", hold, "--state", g.State)
	harness.Write(t, filepath.Join(bundle, "groundwall", "broken.rego"), "not Rego")
	await(`groundwall_holds_pending == 0`)
	await(`ALERTS{alertname="GroundwallBundleRefused"}`)

	for _, selector := range regexp.MustCompile(`groundwall_\w+`).FindAllString(monitoringFile(t, "alerts.yaml"), -1) {
		await(selector)
	}
	variables := strings.NewReplacer("$job", ".*", "$server", ".*", "$__rate_interval", "5m", "$__range", "5m")
	dashboard := harness.Decode[struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}](t, monitoringFile(t, "dashboard.json"))
	if len(dashboard.Panels) == 0 {
		t.Fatal("the dashboard has no panels")
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			await(variables.Replace(target.Expr))
		}
	}
}

func TestAVerdictJoinsItsCallersTrace(t *testing.T) {
	t.Parallel()
	received := make(chan *spans.Span, 1000)
	otlp := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var export collector.ExportTraceServiceRequest
		if body, err := io.ReadAll(r.Body); err != nil || proto.Unmarshal(body, &export) != nil {
			return
		}
		for _, resource := range export.GetResourceSpans() {
			for _, scope := range resource.GetScopeSpans() {
				for _, span := range scope.GetSpans() {
					if span.GetName() == "groundwall.admit" {
						received <- span
					}
				}
			}
		}
	}))
	t.Cleanup(otlp.Close)
	g := &harness.Gate{URL: "http://" + harness.FreeAddr(t), State: t.TempDir()}
	g.Process, _ = runOPA(t, fmt.Sprintf(`
distributed_tracing: {type: http, address: %q, batch_span_processor_options: {batch_timeout_ms: 50}}
plugins: {groundwall: {state: %q, addr: %q, bundle: %q, grounding: "off", engine: interpreter}}
`, strings.TrimPrefix(otlp.URL, "http://"), g.State, strings.TrimPrefix(g.URL, "http://"), bankCopy(t)))

	const trace, parent = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
	header := g.Open(t, "Pay Bob").Header()
	header.Set("Traceparent", "00-"+trace+"-"+parent+"-01")
	g.Post(t, "admit", header, `{"call":`+heldTransfer+`}`)
	g.Await(t, "a span", func() bool { return len(received) > 0 })

	span, attributes := <-received, map[string]string{}
	for _, a := range span.GetAttributes() {
		attributes[a.GetKey()] = a.GetValue().GetStringValue()
	}
	if hex.EncodeToString(span.GetTraceId()) != trace || hex.EncodeToString(span.GetParentSpanId()) != parent ||
		attributes["groundwall.tool"] != "banking/transfer" || attributes["groundwall.decision"] != "review" ||
		span.GetEndTimeUnixNano() <= span.GetStartTimeUnixNano() || strings.Contains(span.String(), "Bob") {
		t.Errorf("got %v", span)
	}
}
