package semantic

import (
	"bytes"
	"encoding/json"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
)

// startLlama runs a real llama-server on the chat model that .ci/setup installs.
func startLlama(t *testing.T) config.Endpoint {
	t.Helper()
	program := harness.Program(t, "llama-server")
	model := filepath.Join(must(os.UserCacheDir()), "groundwall-tools", "chat.gguf")
	if _, err := os.Stat(model); err != nil {
		harness.Missing(t, "the chat model is not installed; .ci/setup installs it")
	}
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	addr := listener.Addr().String()
	listener.Close()
	host, port, _ := net.SplitHostPort(addr)

	var log bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, "--model", model, "--host", host, "--port", port, "--api-key", apiKey,
		"--threads", "1", "--parallel", "1", "--ctx-size", "1024", "--embeddings", "--pooling", "last", "--no-warmup")
	cmd.Stderr = &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() { _ = cmd.Wait(); close(exited) }()
	t.Cleanup(func() {
		if <-exited; t.Failed() {
			t.Logf("%s", log.Bytes()[max(0, log.Len()-3000):])
		}
	})
	for {
		resp, err := http.DefaultClient.Do(must(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+addr+"/health", nil)))
		if err == nil {
			if resp.Body.Close(); resp.StatusCode == http.StatusOK {
				return config.Endpoint{URL: "http://" + addr + "/v1", APIKey: apiKey, Timeout: 3 * time.Minute}
			}
		}
		select {
		case <-exited:
			t.Fatal("llama-server ended")
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// The model is too small to be right, so this tests the protocol alone.
func TestLlamaServer(t *testing.T) {
	e := startLlama(t)
	m := New(config.Models{Judge: e, Embeddings: e}, "", nil)

	ruling, err := m.Chat(t.Context(), "smol", question)
	if err != nil || !json.Valid([]byte(ruling)) || m.TakeTokens().Input < leastTokens(question.System+question.User) {
		t.Errorf("got %+v, %v", ruling, err)
	}
	t.Logf("%+v", ruling)

	v, err := m.Embed(t.Context(), "smol", []string{"list the issues", "", "list the issues."})
	if err != nil || len(v[0]) != 576 || v[0].Cosine(v[2]) > 0.9999 {
		t.Errorf("embeddings: %v", err)
	}

	long := question
	long.User = string(bytes.Repeat([]byte("word "), 2000))
	_, err = m.Chat(t.Context(), "smol", long)
	wantError(t, err, "answered 400")

	e.APIKey = "another"
	_, err = judgeAt(e).Chat(t.Context(), "smol", question)
	wantError(t, err, "answered 401")
}
