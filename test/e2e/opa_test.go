package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
)

// A bundleServer publishes bundles that "groundwall build" has signed.
type bundleServer struct {
	t        *testing.T
	url, dir string
	bundles  sync.Map
}

func newBundleServer(t *testing.T) *bundleServer {
	s := &bundleServer{t: t, dir: t.TempDir()}
	for _, name := range []string{"ours", "stranger"} {
		key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		private, _ := x509.MarshalECPrivateKey(key)
		public, _ := x509.MarshalPKIXPublicKey(key.Public())
		harness.Write(t, filepath.Join(s.dir, name+".pem"), string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: private})))
		harness.Write(t, filepath.Join(s.dir, name+".pub"), string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public})))
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		archive, _ := s.bundles.Load(r.URL.Path)
		etag := fmt.Sprintf("%q", filepath.Base(filepath.Dir(archive.(string))))
		w.Header().Set("ETag", etag)
		http.ServeFile(w, r, archive.(string))
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *bundleServer) publish(name, dir, signer string, sequence int) {
	harness.Write(s.t, filepath.Join(dir, ".manifest"), fmt.Sprintf(`{"roots":[%q],"revision":"r%d","metadata":{"sequence":%[2]d}}`, name, sequence))
	archive := filepath.Join(s.t.TempDir(), "bundle.tar.gz")
	build := harness.Command(s.t, "build", "-b", ".", "-o", archive, "--signing-alg", "ES256", "--signing-key", filepath.Join(s.dir, signer+".pem"))
	build.Dir = dir
	if out, err := build.CombinedOutput(); err != nil {
		s.t.Fatalf("%v\n%s", err, out)
	}
	s.bundles.Store("/bundles/"+name, archive)
}

func (s *bundleServer) publishRego(name, rego string) {
	s.publish(name, filepath.Dir(harness.Write(s.t, filepath.Join(s.t.TempDir(), "policy.rego"), rego)), "ours", 1)
}

// run starts a stock "groundwall run --server" that pulls the bundles.
func (s *bundleServer) run(state string) *harness.Gate {
	public, _ := os.ReadFile(filepath.Join(s.dir, "ours.pub"))
	config := fmt.Sprintf(`
services: {store: {url: %q}}
keys: {ours: {algorithm: ES256, key: %q}}
decision_logs: {console: true}
status: {console: true}
plugins: {groundwall: {state: %q}}
bundles:
`, s.url, public, state)
	for _, name := range []string{"groundwall", "shop", "search"} {
		config += "  " + name + ": {signing: {keyid: ours}, polling: {min_delay_seconds: 1, max_delay_seconds: 1}}\n"
	}
	p, url := runOPA(s.t, config)
	return &harness.Gate{Process: p, URL: url, State: state}
}

// runOPA starts "groundwall run --server", waits for its bundles and plugins,
// and returns it with the URL of OPA's API.
func runOPA(t *testing.T, config string, args ...string) (*harness.Process, string) {
	t.Helper()
	addr, file := harness.FreeAddr(t), harness.Write(t, filepath.Join(t.TempDir(), "opa.yaml"), config)
	p := harness.Start(t, harness.Command(t, append([]string{"run", "--server", "--addr", addr, "--config-file", file}, args...)...))
	url := "http://" + addr
	p.Await(t, "OPA was ready", func() bool { return harness.Healthy(t, url+"/health?bundles&plugins") })
	return p, url
}

func TestThePluginInAStockServer(t *testing.T) {
	t.Parallel()
	bundle, server := githubBundle(t), newBundleServer(t)
	server.publish("groundwall", bundle, "ours", 1)
	server.publishRego("shop", "package shop\nallow if input.user == \"alice\"")
	server.publishRego("search", `package search
tool := {"name": "list_issues", "description": "List the issues of a repository."}
answer := {
	"hashes": [startswith(h, "sha256:") | some h in [groundwall.behavior_hash(tool), groundwall.manifest_hash(tool)]],
	"found": count(groundwall.discover("List the open issues", [tool])),
	"fits": groundwall.semantic_check("List the open issues", tool).confidence > groundwall.semantic_check("Bake a cake", tool).confidence,
}`)
	g := server.run(t.TempDir())
	task := g.Open(t, issuesTask)
	checkGitHubCases(t, func(call string) string { return g.Post(t, "verify", task.Header(), `{"call":`+call+`}`) })

	for path, want := range map[string]string{
		"/v1/data/shop/allow":    `"result":true`,
		"/v1/data/search/answer": `"result":{"fits":true,"found":1,"hashes":[true,true]}`,
	} {
		if _, reply, _ := harness.Send(t, http.MethodPost, g.URL+path, nil, `{"input":{"user":"alice"}}`); !strings.Contains(reply, want) {
			t.Errorf("%s gave %s", path, reply)
		}
	}
	if _, metrics, _ := harness.Send(t, http.MethodGet, g.URL+"/metrics", nil, nil); !strings.Contains(metrics, `groundwall_reasons_total{code="SCHEMA"} 1`) ||
		!strings.Contains(metrics, `groundwall_evaluations_total{engine="wasm"}`) {
		t.Errorf("OPA's metrics lack ours:\n%s", metrics)
	}
	if log := g.Log(); !strings.Contains(log, `"path":"groundwall/verify"`) || strings.Contains(log, "acme") || strings.Contains(log, "list_isues") {
		t.Error("the decision log lacks our decisions, or has the user's or the agent's text")
	}

	// Revisions come and go while calls do.
	var stop atomic.Bool
	var load sync.WaitGroup
	for range 2 {
		load.Go(func() {
			for !stop.Load() {
				status, reply, err := harness.Send(t, http.MethodPost, g.URL+"/v1/groundwall/verify", task.Header(), `{"call":`+listIssues+`}`)
				if status != http.StatusOK || !strings.Contains(reply, `"decision":"allow"`) {
					t.Errorf("a request failed: %d %s %v", status, reply, err)
					return
				}
				time.Sleep(2 * time.Millisecond)
			}
		})
	}
	defer load.Wait()
	defer stop.Store(true)

	contract := func(rule string) {
		harness.Write(t, filepath.Join(bundle, "groundwall/contracts/github/list_issues/contract.rego"), "package groundwall.contracts.github.list_issues\n"+rule)
	}
	vaultIsClosed := func() bool {
		return g.Ask(t, "verify", task, strings.Replace(listIssues, "shop", "vault", 1)).Codes() == "PRECONDITION"
	}
	contract(`deny contains "the vault is closed" if input.arguments.repo == "vault"`)
	server.publish("groundwall", bundle, "ours", 2)
	g.Await(t, "the second revision", vaultIsClosed)

	for _, bad := range []struct {
		rule, signer string
		sequence     int
		complaint    string
	}{
		{`denny contains "a slip"`, "ours", 3, "the latest bundle is refused"},
		{"", "stranger", 4, "Bundle load failed"},
		{"", "ours", 1, "the bundle is superseded"},
	} {
		contract(bad.rule)
		server.publish("groundwall", bundle, bad.signer, bad.sequence)
		g.Await(t, bad.complaint, func() bool { return strings.Contains(g.Log(), bad.complaint) })
		if !vaultIsClosed() {
			t.Errorf("after %q, the second revision is not in force", bad.complaint)
		}
	}
	stop.Store(true)
	load.Wait()

	// The server still offers the authentic but older bundle.
	g.Stop(syscall.SIGTERM)
	if g = server.run(g.State); !vaultIsClosed() {
		t.Error("a restart brought the first revision back")
	}
}
