package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/cert"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

func init() { commands = append(commands, certCommand) }

func certCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "cert", Short: "Verify certificates offline, and attest registries"}
	// Scripts pass --state to every command of ours. These work from files alone.
	cmd.PersistentFlags().String("state", "", "")
	_ = cmd.PersistentFlags().MarkHidden("state")
	cmd.AddCommand(certVerifyCommand(), certRegistryCommand(), certKeyCommand(), certAttestCommand())
	return cmd
}

// certInputs holds the flags of "cert verify".
type certInputs struct {
	keys, attesters, task, call, salt, at string
	attestations                          []string
	anyVersion                            bool
}

func certVerifyCommand() *cobra.Command {
	var in certInputs
	cmd := &cobra.Command{
		Use:   "verify --keys FILE (--bundle DIR | --registry FILE) (CERTIFICATE_FILE | -)",
		Short: "Answer ACCEPT or REJECT for a certificate",
		Long: `Answer ACCEPT or REJECT for a certificate, without a gate or a ledger.

The file holds the certificate, or a verdict as JSON. Given the task and the
call too, the verifier derives lexical evidence again, and says which evidence
is only attested. It proves authority, not single use.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			presented, err := parseInput(cmd, args[0], readCertificate)
			if err != nil {
				return err
			}
			verifier, err := in.verifier(cmd)
			if err != nil {
				return err
			}
			known, err := in.facts(cmd, presented.ArgumentsSalt)
			if err != nil {
				return err
			}
			accepted, err := verifier.Verify(presented.Certificate, known)
			if rejection, ok := errors.AsType[*cert.Rejection](err); ok {
				return reportRejection(cmd, rejection)
			} else if err != nil {
				return err
			}
			return reportAcceptance(cmd, accepted)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&in.keys, "keys", "", "the gate's public keys: a `file` that groundwall keys printed")
	flags.StringVar(&in.task, "task", "", "a JSON or YAML `file` with the task's salt, principal and turns")
	flags.StringVar(&in.call, "call", "", "a `file` with the call, in any dialect")
	flags.StringVar(&in.salt, "arguments-salt", "", "the `salt` that checks --call without --task")
	flags.StringVar(&in.at, "at", "", "verify as of this RFC 3339 `time` (default now)")
	flags.StringVar(&in.attesters, "attesters", "", "demand an attestation by a key in this `file`")
	flags.StringArrayVar(&in.attestations, "attestation", nil, "a `file` that groundwall cert attest printed; may be repeated")
	flags.BoolVar(&in.anyVersion, "any-registry-version", false, "accept a registry in which other things changed than the tool's behaviour")
	_ = cmd.MarkFlagRequired("keys")
	certRegistryFlags(cmd)
	formatFlag(cmd)
	return cmd
}

// parseInput reads the file at path, or standard input, with parse.
func parseInput[T any](cmd *cobra.Command, path string, parse func([]byte) (T, error)) (v T, _ error) {
	b, err := readInput(cmd, path)
	if err != nil {
		return v, err
	}
	if v, err = parse(b); err != nil {
		return v, fmt.Errorf("%s: %w", path, err)
	}
	return v, nil
}

// presentedCertificate is the part of a verdict that a verifier reads.
type presentedCertificate struct {
	Certificate   string `json:"certificate"`
	ArgumentsSalt string `json:"arguments_salt"`
}

func readCertificate(file []byte) (p presentedCertificate, _ error) {
	text, err := readToken(file)
	if err != nil || !strings.HasPrefix(text, "{") {
		return presentedCertificate{Certificate: text}, err
	}
	if err := json.Unmarshal([]byte(text), &p); err != nil {
		return p, err
	}
	if p.Certificate == "" {
		return p, errors.New("the verdict has no certificate")
	}
	return p, nil
}

func readToken(file []byte) (string, error) {
	text, err := canon.Text(file)
	return strings.TrimSpace(string(text)), err
}

func readTranscript(file []byte) (*cert.Transcript, error) {
	v, err := canon.ParseFile(file)
	if err != nil {
		return nil, err
	}
	t := new(cert.Transcript)
	if err := canon.Bind(v, t); err != nil {
		return nil, err
	}
	if t.Salt == (cert.Salt{}) {
		return nil, errors.New("the task has no salt; the gate gave it when the task was opened")
	}
	return t, nil
}

func (in *certInputs) verifier(cmd *cobra.Command) (_ *cert.Verifier, err error) {
	v := &cert.Verifier{AnyRegistryVersion: in.anyVersion}
	if v.Keys, err = parseInput(cmd, in.keys, cert.ParseKeys); err != nil {
		return nil, err
	}
	if v.Registry, err = certRegistry(cmd); err != nil {
		return nil, err
	}
	if cmd.Flags().Changed("attesters") {
		if v.Attesters, err = parseInput(cmd, in.attesters, cert.ParseKeys); err != nil {
			return nil, err
		}
	}
	for _, path := range in.attestations {
		token, err := parseInput(cmd, path, readToken)
		if err != nil {
			return nil, err
		}
		v.Attestations = append(v.Attestations, token)
	}
	return v, nil
}

// facts reads each flag that was given, so that an unset shell variable fails
// instead of skipping a check.
func (in *certInputs) facts(cmd *cobra.Command, salt string) (known cert.Facts, err error) {
	given := cmd.Flags().Changed
	if given("at") {
		if known.At, err = time.Parse(time.RFC3339, in.at); err != nil {
			return known, fmt.Errorf("--at %q is not a time such as 2026-03-01T09:30:00Z", in.at)
		}
	}
	if given("task") {
		if known.Task, err = parseInput(cmd, in.task, readTranscript); err != nil {
			return known, err
		}
	}
	if given("call") {
		if known.Call, err = parseInput(cmd, in.call, canon.Text); err != nil {
			return known, err
		}
	}
	if given("arguments-salt") {
		salt = in.salt
	}
	if salt != "" {
		known.ArgumentsSalt = new(cert.Salt)
		err = known.ArgumentsSalt.UnmarshalText([]byte(salt))
	}
	return known, err
}

func reportRejection(cmd *cobra.Command, r *cert.Rejection) error {
	answer := struct {
		Answer string `json:"answer"`
		*cert.Rejection
	}{"REJECT", r}
	if err := report(cmd, answer, func(w io.Writer) {
		fmt.Fprintf(w, "REJECT %s: %s\n", r.Class, printable(r.Message))
	}); err != nil {
		return err
	}
	if r.Class == cert.Expired {
		fmt.Fprintln(cmd.ErrOrStderr(), "hint: to check a past call, pass its time with --at")
	}
	return errNo
}

func reportAcceptance(cmd *cobra.Command, r *cert.Report) error {
	answer := struct {
		Answer string `json:"answer"`
		*cert.Report
	}{"ACCEPT", r}
	return report(cmd, answer, func(w io.Writer) {
		c, e := r.Certificate, r.Certificate.Evidence
		line := func(label, format string, args ...any) {
			fmt.Fprintf(w, "  %-10s %s\n", label, printable(fmt.Sprintf(format, args...)))
		}
		fmt.Fprintln(w, "ACCEPT", printable(c.Capability.Name))
		line("action", "%s, on entry %d of %s", c.Action, c.Authority.Seq, c.Origin)
		line("evidence", "%s %.2f, grounding %s, history %s", e.Mode, e.Confidence, e.Grounding, e.History)
		for _, s := range r.Derived {
			line("derived", "%s at turn %d, bytes %d to %d", s.Mode, s.Turn, s.Start, s.End)
		}
		for _, s := range r.Attested {
			line("attested", "%s at turn %d, bytes %d to %d", s.Mode, s.Turn, s.Start, s.End)
		}
		if e.Approval != "" {
			line("approval", "%s", e.Approval)
		}
		if r.Attestation != nil {
			line("attester", "%s", r.Attestation.Attester)
		}
		line("checked", "%s", strings.Join(r.Checked, ", "))
		unchecked := slices.DeleteFunc([]string{"task", "call", "evidence"}, func(s string) bool { return slices.Contains(r.Checked, s) })
		if len(unchecked) > 0 {
			line("unchecked", "%s: only attested by the gate", strings.Join(unchecked, ", "))
		}
	})
}
