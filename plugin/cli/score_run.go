package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/ops/score"
	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// scoreRun is a policy and a file of cases, which can be run any number of times.
type scoreRun struct {
	toolsPath, casesPath, vectorCache string
	without                           string
	questionsPath, rulingsPath        string
	toolAlone, wordless               bool

	cmd       *cobra.Command
	config    config.Config
	source    *snapshot.Source
	options   snapshot.Options
	verifiers *builtin.Verifiers
	batch     *score.Batch   // nil unless files stand in for the judge
	settings  map[string]any // of the policy that was last run
	piped     []byte         // the cases, if they cannot be read twice
	warned    sync.Once
}

func (r *scoreRun) open(cmd *cobra.Command) (err error) {
	r.cmd = cmd
	if r.config, err = settings(cmd); err != nil {
		return err
	}
	if r.toolsPath != "" && !cmd.Flags().Changed("bundle") {
		r.config.Bundle = "" // A list of tools is scored by itself, whatever groundwall.yaml names.
	}
	switch {
	case r.toolsPath == "" && r.config.Bundle == "":
		return errors.New("no tools are named\nhint: pass --tools FILE or --bundle DIR")
	case r.casesPath == "":
		return errors.New("no cases are named\nhint: pass --cases FILE")
	case r.casesPath == "-" && r.toolsPath == "-":
		return errors.New("only one of --tools and --cases can be standard input")
	}
	if err := cmp.Or(checkWithout(r.without), r.readPolicy()); err != nil {
		return err
	}
	if err := r.openBatch(); err != nil {
		return err
	}
	if err := r.checkCases(); err != nil {
		return err
	}
	r.options = gate.Options(r.config, cmd.ErrOrStderr())
	r.options.Models.KeepAll(r.vectorCache) // Without a folder, cases that share text share its vectors in memory.
	r.verifiers = builtin.NewVerifiers(r.config.Verifiers)
	return nil
}

func (r *scoreRun) readPolicy() (err error) {
	r.source = &snapshot.Source{Modules: map[string]string{}}
	if r.config.Bundle != "" {
		if r.source, err = snapshot.ReadDir(r.config.Bundle); err != nil {
			return err
		}
	}
	if r.toolsPath == "" {
		return nil
	}
	text, err := readInput(r.cmd, r.toolsPath)
	if err != nil {
		return err
	}
	var notes []string
	if r.source, notes, err = score.WithTools(r.source, text, "tools"); err != nil {
		return fmt.Errorf("%s: %w", r.toolsPath, err)
	}
	for _, note := range notes {
		fmt.Fprintf(r.cmd.ErrOrStderr(), "note: %s: %s\n", r.toolsPath, printable(note))
	}
	return nil
}

// checkCases reads the cases through, so that a fault on the last line does
// not wait for all the others to be decided.
func (r *scoreRun) checkCases() (err error) {
	if info, statErr := os.Stat(r.casesPath); r.casesPath == "-" || statErr == nil && !info.Mode().IsRegular() {
		if r.piped, err = readInput(r.cmd, r.casesPath); err != nil {
			return err
		}
	}
	file, err := r.openCases()
	if err != nil {
		return err
	}
	defer file.Close()
	for _, err := range score.Cases(r.casesPath, file) {
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *scoreRun) openCases() (io.ReadCloser, error) {
	if r.piped != nil {
		return io.NopCloser(bytes.NewReader(r.piped)), nil
	}
	return os.Open(r.casesPath)
}

// compile returns the policy with some of its top-level settings replaced.
func (r *scoreRun) compile(settings map[string]any) (*snapshot.Snapshot, error) {
	snap, _, err := score.WithSettings(r.source, settings).Compile(r.cmd.Context(), r.options)
	if err != nil {
		return nil, err
	}
	r.warned.Do(func() {
		for _, warning := range snap.Warnings() {
			warner(r.cmd)(errors.New(printable(warning)))
		}
	})
	return snap, nil
}

// outcomes decides every case, with some of the bundle's top-level settings replaced.
func (r *scoreRun) outcomes(settings map[string]any) ([]score.Outcome, error) {
	ctx := r.cmd.Context()
	snap, err := r.compile(settings)
	if err != nil {
		return nil, err
	}
	if inForce(r.config.Grounding, snap, "grounding") != "off" {
		if err := snap.Ground.Prepare(ctx, r.config.Matcher); err != nil {
			return nil, err
		}
	}
	file, err := r.openCases()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	cases := score.Cases(r.casesPath, file)
	if r.settings = snap.Settings; r.batch != nil {
		cases = r.batch.Attend(r.casesPath, cases)
	}
	return score.Run(ctx, r.casesPath, cases, score.Bench{
		Snapshot:  snap,
		Overrides: record.Overrides{Grounding: r.config.Grounding, Matcher: r.config.Matcher, Without: r.without},
		Verifiers: r.verifiers,
		ToolAlone: r.toolAlone,
		Wordless:  r.wordless,
	}.Decide)
}

// inForce returns a setting of the bundle, unless the process overrides it.
func inForce(override string, snap *snapshot.Snapshot, key string) string {
	setting, _ := snap.Settings[key].(string)
	return cmp.Or(override, setting)
}
