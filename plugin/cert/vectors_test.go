package cert_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/cert"
	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// vector is a line of the specification's cases.jsonl.
type vector struct {
	Name, Certificate, Registry, Reject string

	At                 int64
	AnyRegistryVersion bool       `json:"any_registry_version"`
	ArgumentsSalt      *cert.Salt `json:"arguments_salt"`
	Task               *cert.Transcript
	Call               json.RawMessage
	Attestations       []string
	Accept             struct {
		Checked           []string
		Derived, Attested int
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func file(name string) []byte {
	return must(os.ReadFile(filepath.Join("..", "..", "docs", "certificate-vectors", name)))
}

func decode[T any](text []byte) (v T) {
	err := json.Unmarshal(text, &v)
	return must(v, err)
}

func vectors() (all []vector) {
	for line := range bytes.Lines(file("cases.jsonl")) {
		all = append(all, decode[vector](line))
	}
	return all
}

func exported(name string) []byte {
	return decode[map[string]json.RawMessage](file("registries.json"))[name]
}

func TestVectors(t *testing.T) {
	classes := map[string]bool{}
	for _, v := range vectors() {
		classes[v.Reject] = true
		t.Run(v.Name, func(t *testing.T) {
			verifier := cert.Verifier{Keys: must(cert.ParseKeys(file("keys.json"))), AnyRegistryVersion: v.AnyRegistryVersion}
			if v.Registry != "" {
				verifier.Registry = must(cert.ParseRegistry(exported(v.Registry)))
			}
			if v.Attestations != nil {
				verifier.Attesters, verifier.Attestations = must(cert.ParseKeys(file("attesters.json"))), v.Attestations
			}
			r, err := verifier.Verify(v.Certificate, cert.Facts{At: time.Unix(v.At, 0), Call: v.Call, ArgumentsSalt: v.ArgumentsSalt, Task: v.Task})
			switch want := v.Accept; {
			case v.Reject != "":
				if r != nil || !errors.Is(err, cert.Class(v.Reject)) {
					t.Fatalf("got %+v, %v (%v); want %s", r, err, errors.Unwrap(err), v.Reject)
				}
			case err != nil:
				t.Fatal(err)
			case !slices.Equal(r.Checked, want.Checked) || len(r.Derived) != want.Derived || len(r.Attested) != want.Attested:
				t.Fatalf("got %+v; want %+v", r, want)
			}
		})
	}
	if len(classes) != 17 {
		t.Errorf("the vectors cover %d answers; want ACCEPT and 16 classes", len(classes))
	}
}

// Old certificates must derive as they did, so the stems never change.
func TestStems(t *testing.T) {
	for _, v := range decode[[]struct {
		Text  string
		Stems []string
	}](file("stems.json")) {
		if got := slices.Sorted(slices.Values(lexical.Stems(v.Text))); !slices.Equal(got, v.Stems) {
			t.Errorf("%q gives %q; want %q", v.Text, got, v.Stems)
		}
	}
}
