package cli

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/cert"
	"github.com/groundwall/groundwall/plugin/internal/base/jws"
	"github.com/groundwall/groundwall/plugin/internal/base/keyfile"
)

// certRegistryFlags gives cmd the two ways to name a registry.
func certRegistryFlags(cmd *cobra.Command) {
	cmd.Flags().String("bundle", "", "read the registry from this policy `folder`")
	cmd.Flags().String("registry", "", "read it from a `file` that groundwall cert registry printed")
	cmd.MarkFlagsOneRequired("bundle", "registry")
	cmd.MarkFlagsMutuallyExclusive("bundle", "registry")
}

func certRegistry(cmd *cobra.Command) (*cert.Registry, error) {
	if file, _ := cmd.Flags().GetString("registry"); file != "" {
		return parseInput(cmd, file, cert.ParseRegistry)
	}
	dir, _ := cmd.Flags().GetString("bundle")
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	r, err := cert.LoadRegistry(os.DirFS(dir))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return r, nil
}

func certRegistryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "registry --bundle DIR",
		Short: "Print a bundle's registry as one file, for verifiers",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			r, err := certRegistry(cmd)
			if err != nil {
				return err
			}
			return printJSON(cmd.OutOrStdout(), r)
		},
	}
	certRegistryFlags(cmd)
	formatFlag(cmd)
	return cmd
}

func certKeyCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "key --name ATTESTER KEY_FILE",
		Short: "Print an attester's public key as a JWKS, making the key if there is none",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := createAttesterKey(args[0]); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
			k, err := readAttesterKey(cmd, args[0])
			if err != nil {
				return err
			}
			return printJSON(cmd.OutOrStdout(), map[string]any{"keys": []any{map[string]string{
				"kty": "OKP", "crv": "Ed25519", "alg": "EdDSA", "use": "sig", "purpose": "attestation", "origin": name,
				"kid": k.id, "x": base64.RawURLEncoding.EncodeToString(k.private[ed25519.SeedSize:]),
			}}})
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "the `attester` for whom the key signs")
	_ = cmd.MarkFlagRequired("name")
	formatFlag(cmd)
	return cmd
}

func certAttestCommand() *cobra.Command {
	var name, keyFile string
	var days int
	cmd := &cobra.Command{
		Use:   "attest --name ATTESTER --key FILE (--bundle DIR | --registry FILE)",
		Short: "Sign a registry's version, as someone who reviewed it",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if name == "" || days < 1 || days > 36500 {
				return errors.New("an attestation needs a --name, and --days from 1 to 36500")
			}
			k, err := readAttesterKey(cmd, keyFile)
			if err != nil {
				return err
			}
			r, err := certRegistry(cmd)
			if err != nil {
				return err
			}
			now := time.Now().UTC()
			token, err := jws.Sign(cert.AttestationType, k.id, k.private, cert.Attestation{
				Version: cert.Version, Attester: name, RegistryVersion: r.Version(),
				IssuedAt: now.Unix(), ExpiresAt: now.AddDate(0, 0, days).Unix(),
			})
			if err != nil {
				return err
			}
			return report(cmd, map[string]string{"attestation": token}, func(w io.Writer) { fmt.Fprintln(w, token) })
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "the `attester`, as given to groundwall cert key")
	cmd.Flags().StringVar(&keyFile, "key", "", "the attester's private key: a PKCS #8 PEM `file`")
	cmd.Flags().IntVar(&days, "days", 365, "how long the attestation holds")
	_ = cmd.MarkFlagRequired("key")
	certRegistryFlags(cmd)
	formatFlag(cmd)
	return cmd
}

type attesterKey struct {
	id      string // the RFC 7638 thumbprint
	private ed25519.PrivateKey
}

func readAttesterKey(cmd *cobra.Command, path string) (attesterKey, error) {
	file, err := readInput(cmd, path)
	if err != nil {
		return attesterKey{}, err
	}
	private, err := keyfile.Decode(path, bytes.NewReader(file))
	if err != nil {
		return attesterKey{}, err
	}
	thumbprint, err := (&jose.JSONWebKey{Key: private.Public()}).Thumbprint(crypto.SHA256)
	return attesterKey{base64.RawURLEncoding.EncodeToString(thumbprint), private}, err
}

// createAttesterKey never replaces a file.
func createAttesterKey(path string) error {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	return keyfile.Create(path, private)
}
