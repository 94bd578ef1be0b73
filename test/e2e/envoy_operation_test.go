package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/groundwall/groundwall/internal/harness"
)

func TestEnvoyOverTLS(t *testing.T) {
	// httptest has a certificate for 127.0.0.1, and a client that trusts it.
	source := httptest.NewTLSServer(nil)
	defer source.Close()
	key, err := x509.MarshalPKCS8PrivateKey(source.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	dir, addr := t.TempDir(), harness.FreeAddr(t)
	certFile := harness.Write(t, filepath.Join(dir, "cert.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: source.Certificate().Raw})))
	keyFile := harness.Write(t, filepath.Join(dir, "key.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))

	rig := envoyFixture(t, nil)
	gate := harness.Start(t, harness.Command(t, "serve", "--bundle", rig.bundle, "--addr", addr, "--tls-cert", certFile, "--tls-key", keyFile,
		"--envoy-grpc-addr", rig.grpc, "--envoy-http-addr", rig.http))
	gate.Await(t, "the gate was healthy", func() bool {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+addr+"/health", nil)
		res, err := source.Client().Do(req)
		return err == nil && res.Body.Close() == nil && res.StatusCode == http.StatusOK
	})

	const cluster = "    - name: groundwall\n"
	secure := cluster + `      transport_socket:
        name: envoy.transport_sockets.tls
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
          common_tls_context:
            alpn_protocols: [%s]
            validation_context: {trusted_ca: {filename: "` + certFile + `"}}` + "\n"
	for config, protocol := range map[string]string{"ext_proc": "h2", "ext_authz_http": "http/1.1"} {
		url := rig.envoy(t, strings.Replace(envoyShipped(t, config), cluster, fmt.Sprintf(secure, protocol), 1))
		envoyAnswer{200, "ran"}.of(t)(envoySend(t, harness.Task{}, "POST", url+"/mcp", envoyCall("read", "{}")))
		if status, _ := envoySend(t, harness.Task{}, "POST", rig.envoy(t, envoyShipped(t, config))+"/mcp", envoyCall("read", "{}")); status == http.StatusOK {
			t.Errorf("%s worked without TLS", config)
		}
	}
}

func TestEnvoyCallUnderWaySurvivesShutdown(t *testing.T) {
	started, finish := make(chan struct{}), make(chan struct{})
	rig := envoyFixture(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, ": open\n\n")
		_ = http.NewResponseController(w).Flush()
		if r.Method == http.MethodGet {
			<-r.Context().Done()
			return
		}
		close(started)
		<-finish
		_, _ = io.WriteString(w, `data: {"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"ran"}]}}`+"\n\n")
	}).serve(t, "")
	url := rig.envoy(t, envoyShipped(t, "ext_proc")) + "/mcp"

	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	idle, err := http.DefaultClient.Do(req) //nolint:bodyclose // it is closed below
	if err != nil {
		t.Fatal(err)
	}
	defer idle.Body.Close()
	if _, err := idle.Body.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	exit := make(chan int)
	go func() { <-started; exit <- rig.Stop(syscall.SIGTERM) }()
	go func() {
		// The idle stream ends cleanly as soon as the gate starts to stop.
		if _, err := io.ReadAll(idle.Body); err != nil {
			t.Errorf("the idle stream: %v", err)
		}
		close(finish)
	}()
	envoyAnswer{200, "ran"}.of(t)(envoySend(t, harness.Task{}, "POST", url, envoyCall("read", "{}")))
	if status := <-exit; status != 0 {
		t.Errorf("the gate exited with %d", status)
	}

	rig.files.hits("")
	if status, _ := envoySend(t, harness.Task{}, "POST", url, envoyCall("read", "{}")); status == http.StatusOK || len(rig.files.hits("")) > 0 {
		t.Error("a call ran without the gate")
	}
}

func TestEnvoyShadowModeGivesNoCertificate(t *testing.T) {
	rig := envoyFixture(t, nil).serve(t, "", "--shadow")
	for _, config := range envoyConfigs {
		url := rig.envoy(t, envoyShipped(t, config)) + "/mcp"
		envoyAnswer{200, "ran"}.of(t)(envoySend(t, harness.Task{}, "POST", url, envoyCall("wipe", "{}"), "Groundwall-Certificate", "forged"))
		if hits := rig.files.hits("wipe"); len(hits) != 1 || hits[0].header["Groundwall-Certificate"] != nil {
			t.Errorf("%s: the server got %v", config, hits)
		}
	}
}

func TestEnvoyLogsTheVerdictAndNeverRepeatsACall(t *testing.T) {
	rig := envoyFixture(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }).serve(t, "")
	for config, key := range map[string]string{"ext_proc": "groundwall", "ext_authz": "envoy.filters.http.ext_authz:groundwall"} {
		log := filepath.Join(t.TempDir(), "access.log")
		url := rig.envoy(t, strings.Replace(envoyShipped(t, config), "stat_prefix: tools", `stat_prefix: tools
                access_log:
                  - typed_config:
                      "@type": type.googleapis.com/envoy.extensions.access_loggers.file.v3.FileAccessLog
                      path: `+log+`
                      log_format: {text_format_source: {inline_string: "%DYNAMIC_METADATA(`+key+`:decision)% "}}`, 1)) + "/mcp"
		envoySend(t, harness.Task{}, "POST", url, envoyCall("read", "{}"), "X-Envoy-Retry-On", "5xx", "X-Envoy-Max-Retries", "3")
		if hits := rig.files.hits(""); len(hits) != 1 {
			t.Errorf("%s: one call reached the server %d times", config, len(hits))
		}
		envoySend(t, harness.Task{}, "POST", url, envoyCall("wipe", "{}"))
		var decisions []string
		rig.Await(t, "the access log", func() bool {
			text, _ := os.ReadFile(log)
			decisions = strings.Fields(string(text))
			return len(decisions) == 2
		})
		if decisions[0] != "allow" || decisions[1] != "deny" {
			t.Errorf("%s logged %q", config, decisions)
		}
	}
}

// The two programs of the Kubernetes manifest run on its ConfigMap, with the
// bundle from a bundle server.
func TestEnvoySidecarManifest(t *testing.T) {
	var configMap struct{ Data map[string]string }
	if err := yaml.NewDecoder(strings.NewReader(envoyShipped(t, "sidecar"))).Decode(&configMap); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	notes := harness.Write(t, filepath.Join(t.TempDir(), "notes.txt"), "hello")
	files, _ := envoyFilesystem(t, filepath.Dir(notes), false)
	rig := envoyPin(t, files, nil, nil)
	harness.Must(t, "build", "--bundle", rig.bundle, "--output", filepath.Join(dir, "groundwall.tar.gz"))
	bundles := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer bundles.Close()

	addr, state := harness.FreeAddr(t), filepath.Join(t.TempDir(), "state")
	config := strings.NewReplacer("https://bundles.example", bundles.URL, "0.0.0.0:8282", addr,
		"127.0.0.1:9191", rig.grpc, "127.0.0.1:3001", files.addr(t)).Replace(configMap.Data["opa.yaml"])
	cmd := harness.Command(t, "run", "--server", "--config-file="+harness.Write(t, filepath.Join(dir, "opa.yaml"), config), "--addr=unix://"+filepath.Join(dir, "s"))
	cmd.Env = append(cmd.Env, "GROUNDWALL_STATE="+state, "GROUNDWALL_MATCHER=lexical")
	rig.Gate = &harness.Gate{Process: harness.Start(t, cmd), URL: "http://" + addr, State: state}
	rig.Await(t, "the gate was healthy", func() bool { return harness.Healthy(t, rig.URL+"/health") })

	got := mcpGo(t, envoyTarget(rig.envoy(t, configMap.Data["envoy.yaml"]), rig.Open(t, "Read the text file "+notes)), envoyWrite(notes, ""), envoyRead(notes))
	mcpRefused(t, got[0], "UNGROUNDED")
	mcpRan(t, got[1], "hello")
}
