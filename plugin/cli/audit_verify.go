package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ops/audit"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// longAudit is the number of entries from which an audit shows its progress.
const longAudit = 20_000

// auditor is what someone brings to an audit from outside the ledger.
type auditor struct {
	jwks, key, algorithm   string
	checkpoints, published []string
	all, progress, partial bool
}

func auditorFlags(cmd *cobra.Command) *auditor {
	a, flags := new(auditor), cmd.Flags()
	flags.StringVar(&a.jwks, "jwks", "", "a `file` of public keys that you trust, as groundwall keys prints them")
	flags.StringArrayVar(&a.checkpoints, "checkpoint", nil, "a checkpoint `file` that was kept elsewhere; may be repeated")
	flags.StringArrayVar(&a.published, "published", nil, "a signed bundle `file` that was published; may be repeated")
	flags.StringVar(&a.key, "verification-key", "", "the PEM `file` of the key that signed those bundles")
	flags.StringVar(&a.algorithm, "signing-alg", "RS256", "the `algorithm` of that key")
	flags.BoolVar(&a.partial, "partial", false, "accept that archive files are missing, and check the rest")
	flags.BoolVar(&a.progress, "progress", term.IsTerminal(int(os.Stderr.Fd())), "show a progress bar for a long log")
	return a
}

func (a *auditor) verify(cmd *cobra.Command, log audit.Log) (*audit.Report, error) {
	o := audit.Options{All: a.all, Partial: a.partial}
	read := func(path string, parse func([]byte) error) error {
		text, err := readInput(cmd, path)
		if err != nil {
			return err
		}
		if text, err = canon.Text(text); err == nil {
			err = parse(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	}
	var errs []error
	if a.jwks != "" {
		errs = append(errs, read(a.jwks, func(text []byte) error {
			if err := json.Unmarshal(text, &o.Keys); err != nil || len(o.Keys) > 0 {
				return err
			}
			return errors.New("it holds none of a ledger's keys")
		}))
	}
	for _, path := range a.checkpoints {
		errs = append(errs, read(path, func(text []byte) error {
			checkpoint, err := evidence.ParseCheckpoint(text)
			o.Kept = append(o.Kept, checkpoint)
			return err
		}))
	}
	if len(a.published) > 0 && a.key == "" {
		return nil, errors.New("--published needs --verification-key")
	}
	for _, path := range a.published {
		source, err := snapshot.ReadSigned(path, a.key, a.algorithm)
		o.Published, errs = append(o.Published, source), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if a.progress && log.Size() >= longAudit {
		bar := progressbar.NewOptions64(log.Size(), progressbar.OptionSetWriter(cmd.ErrOrStderr()),
			progressbar.OptionSetDescription("entries"), progressbar.OptionShowCount(),
			progressbar.OptionThrottle(200*time.Millisecond), progressbar.OptionClearOnFinish())
		defer bar.Close()
		o.Progress = func() { _ = bar.Add(1) }
	}
	return audit.Verify(log, o)
}

func auditVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check that every action had an unchangeable authority before it",
		Long: `Check a ledger with its archives, archives alone, an export or a proof, with
public keys only.

Each action gets ALLOW, or the way in which its evidence fails. The exit status
is 1 if an action is refused or the log is damaged, and 2 if it could not tell.`,
		Args: cobra.NoArgs,
	}
	formatFlag(cmd)
	a := auditorFlags(cmd)
	cmd.Flags().BoolVar(&a.all, "all", false, "list every action, not only those that are refused")
	return readsLog(cmd, func(cmd *cobra.Command, log audit.Log, _ []string) error {
		r, err := a.verify(cmd, log)
		if err != nil {
			return err
		}
		if err := report(cmd, r, func(w io.Writer) { printAudit(w, r) }); err != nil || r.OK {
			return err
		}
		if len(r.Unknown) > 0 && r.Faults == 0 && r.Refusals() == 0 {
			return fmt.Errorf("the log has kinds of entry that this release does not know: %q", slices.Sorted(maps.Keys(r.Unknown)))
		}
		return errNo
	})
}

func printAudit(w io.Writer, r *audit.Report) {
	for _, d := range r.Damage {
		fmt.Fprintln(w, "DAMAGE", printable(d.Error()))
	}
	for _, f := range r.Actions {
		fmt.Fprintln(w, printable(strings.TrimSpace(fmt.Sprintf("%s  entry %d  %s  %s  %s", f.Outcome, f.Entry, f.Action, f.Tool, f.Why))))
	}
	var counts []string
	for _, outcome := range audit.Outcomes {
		if n := r.Counts[outcome]; n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", outcome))
		}
	}
	verdict := "verified"
	if !r.OK {
		verdict = "NOT VERIFIED"
	}
	fmt.Fprintf(w, "%s: %d entries, %d faults; actions: %s\n", verdict, r.Entries, r.Faults, cmp.Or(strings.Join(counts, ", "), "none"))
	for _, limit := range r.Limits {
		fmt.Fprintln(w, "note:", limit)
	}
}
