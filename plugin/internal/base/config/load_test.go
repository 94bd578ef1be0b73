package config

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
)

func inFolderWith(t *testing.T, settings string) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("groundwall.yaml", []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestStrongerSourcesWin(t *testing.T) {
	inFolderWith(t, "\ufeffbundle: file\r\nstate: file\r\naddr: file\r\ntls: {cert: file, key: file}\r\ngrounding: off\r\nmax_in_flight: 7\r\n")
	t.Setenv("GROUNDWALL_ADDR", "env")
	t.Setenv("GROUNDWALL_TLS_CERT", "env")
	t.Setenv("GROUNDWALL_TASK_TTL", "5m")
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.String("bundle", "a default is no setting", "")
	flags.String("tls-cert", "", "")
	if err := flags.Parse([]string{"--tls-cert=flag"}); err != nil {
		t.Fatal(err)
	}
	c, err := Load(Sources{Flags: flags, Values: map[string]any{"state": "opa", "addr": "opa"}})
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Join([]string{c.Bundle, c.State, c.Addr, c.TLS.Cert, c.Grounding}, " "); got != "file opa env flag off" {
		t.Errorf("got %s", got)
	}
	if c.TaskTTL != 5*time.Minute || c.MaxInFlight != 7 || c.ApprovalTTL != Default().ApprovalTTL {
		t.Errorf("got %+v", c)
	}
	if c, _ := Load(Sources{SkipLocalFile: true}); c.Bundle != "" {
		t.Error("the local file was read")
	}
}

func TestATildeIsHomeUnlessAFolderHasThatName(t *testing.T) {
	inFolderWith(t, "archive: ~/old\nstate: ~/gate")
	t.Setenv("HOME", "/home/ann")
	if err := os.MkdirAll("~/gate", 0o700); err != nil {
		t.Fatal(err)
	}
	if c, err := Load(Sources{}); err != nil || c.Archive != "/home/ann/old" || c.State != "~/gate" {
		t.Errorf("archive %q, state %q: %v", c.Archive, c.State, err)
	}
}

func TestBadSettingsNameTheCause(t *testing.T) {
	for settings, want := range map[string]string{
		"stat: x":                            "unknown key stat",
		"stat:":                              "unknown key stat",
		"stat: {}":                           "unknown key stat",
		"tls: {crt: x}":                      "unknown key tls.crt",
		"retention: {txt: }":                 "unknown key retention.txt",
		"task_memory_bytes: 256 MiB":         "plain digits",
		"checkpoints: ${HOME}/kept":          "not expanded",
		"archive: s3://bucket/gate":          "archive is a URL",
		"task_ttl: 30":                       "not a duration",
		"task_ttl: -1s":                      "above zero",
		"grounding: loose":                   "balanced, strict, off",
		"tls: {cert: x}":                     "both cert and key",
		"identity: {issuer: x}":              "issuer, audience and jwks",
		"retention: {entries: 30}":           "not a duration",
		"retention: {entries: 1.5d}":         "not a duration",
		"retention: {text: -1h}":             "cannot be negative",
		"retention: {text: 5m}":              "approval_ttl need it for 1h",
		"retention: {text: 9d, entries: 7d}": "archives hold no text",
		"retention: {archives: 365d}":        "needs a retention.entries",
		"ledger: postgres://db\nretention: {entries: 30d}": "all replicas share",
		"- bundle": "a mapping",
	} {
		inFolderWith(t, settings)
		if _, err := Load(Sources{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", settings, err, want)
		}
	}
}
