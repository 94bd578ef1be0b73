package rest

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// published pins a document that .ci/setup installs, and demands that every operation is usable.
func published(t *testing.T, name string, operations int) (*Router, map[string]*registry.Tool) {
	t.Helper()
	text, err := os.ReadFile(harness.Installed(t, "openapi", name))
	if err != nil {
		t.Fatal(err)
	}
	router, tools, skipped := service(t, text)
	if len(tools) != operations || skipped != nil {
		t.Errorf("%d operations of %d; skipped %v", len(tools), operations, skipped)
	}
	for name, tool := range tools {
		if err := tool.Unusable(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	return router, tools
}

// wantRouted runs an SDK, and holds each request that it prints against the parameters that it was given.
func wantRouted(t *testing.T, router *Router, tools map[string]*registry.Tool, requests int, command ...string) {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), command[0], command[1:]...).Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Fatalf("%v\n%s", err, failure.Stderr)
	} else if got := bytes.Count(out, []byte("\n")); err != nil || got != requests {
		t.Fatalf("%d requests of %d: %v", got, requests, err)
	}
	for line := range strings.Lines(string(out)) {
		made := harness.Decode[struct {
			Method, Target, Body string
			Header               map[string]string
			Want                 map[string]json.RawMessage
		}](t, line)
		req := Request{Method: made.Method, Target: made.Target, Header: http.Header{}, Body: []byte(made.Body)}
		for name, value := range made.Header {
			req.Header.Set(name, value)
		}
		name, arguments, err := router.Read(req)
		if err != nil {
			t.Errorf("%s %s: %v", req.Method, req.Target, err)
			continue
		}
		if problems, err := tools[name].CheckArguments(t.Context(), arguments); err != nil || problems != nil {
			t.Errorf("%s %s as %s: %q, %v", req.Method, req.Target, name, problems, err)
		}
		body, _ := arguments["body"].(map[string]any)
		for key, value := range made.Want {
			got, ok := arguments[key]
			if !ok {
				got = body[key]
			}
			want, _ := canon.ParseDocument(value)
			if text, _ := canon.Marshal(got); !bytes.Equal(text, must(canon.Marshal(want))) {
				t.Errorf("%s %s as %s: %s is %s, want %s", req.Method, req.Target, name, key, text, value)
			}
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestGitHubAsPublished(t *testing.T) {
	router, tools := published(t, "github.json", 1234)
	wantRouted(t, router, tools, 23, harness.Program(t, "node"), "testdata/octokit.mjs", harness.Installed(t, "node"))
	const repo = "GET /repos/acme/shop/"
	for text, want := range map[string]string{
		repo + "contents/src/main.go":       `"path":"src/main.go"`,
		repo + "git/ref/heads/main":         `"ref":"heads/main"`,
		repo + "branches/feature%2Fx":       `"branch":"feature/x"`,
		repo + "branches/main%2Fprotection": "fits another operation",
		repo + "contents/src%2F..%2F..%2Fx": "dot segment",
	} {
		_, arguments, err := router.Read(request(text))
		if got := string(must(canon.Marshal(arguments))); !strings.Contains(got, want) && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestOpenAIAsPublished(t *testing.T) {
	router, tools := published(t, "openai.yaml", 271)
	wantRouted(t, router, tools, 15, harness.Program(t, "python"), "testdata/openai_sdk.py")
}
