package keyfile

import (
	"crypto/ed25519"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestKeysAsPeopleSaveThem(t *testing.T) {
	key, path := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), filepath.Join(t.TempDir(), "key.pem")
	if err := Create(path, key); err != nil {
		t.Fatal(err)
	}
	if err := Create(path, key); !errors.Is(err, os.ErrExist) {
		t.Errorf("a key was replaced: %v", err)
	}
	saved, _ := os.ReadFile(path)
	plain := string(saved)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	const certificate = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"

	for _, text := range []string{plain, wide, "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"), certificate + plain} {
		if got, err := Decode("key.pem", strings.NewReader(text)); err != nil || !got.Equal(key) {
			t.Errorf("%q: %v", text, err)
		}
	}
	for _, text := range []string{"", certificate, plain[:len(plain)/2], plain + strings.Repeat(" ", maxBytes)} {
		if _, err := Decode("key.pem", strings.NewReader(text)); err == nil || !strings.HasPrefix(err.Error(), "key.pem") {
			t.Errorf("%.200q: %v", text, err)
		}
	}
}
