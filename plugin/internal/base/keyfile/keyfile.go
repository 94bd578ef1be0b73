// Package keyfile reads and writes Ed25519 private keys, as unencrypted PKCS #8 in PEM.
package keyfile

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"os"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/durable"
)

const maxBytes = 1 << 20

// Read returns the first key in the file at path.
func Read(path string) (ed25519.PrivateKey, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Decode(path, f)
}

// Decode is [Read] for a file that is open already. Its errors start with name.
func Decode(name string, r io.Reader) (ed25519.PrivateKey, error) {
	text, err := canon.ReadAll(canon.TextReader(r), maxBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes) // the block may be a certificate
		if key, ok := parsed.(ed25519.PrivateKey); ok {
			return key, nil
		}
	}
	return nil, fmt.Errorf("%s is not an unencrypted Ed25519 private key in PEM, as `openssl genpkey -algorithm ed25519` writes", name)
}

// Create writes key to a new file that only its owner reads, or fails with [os.ErrExist].
func Create(path string, key ed25519.PrivateKey) error {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	return durable.Create(path, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}
