package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

func init() { commands = append(commands, verifyCommand) }

type verifyOptions struct {
	turns      []gate.Turn
	unanswered []string
	now        string
	principal  string
	attributes string
	explain    bool
}

func verifyCommand() *cobra.Command {
	var o verifyOptions
	cmd := &cobra.Command{
		Use:   "verify --bundle DIR [--task TEXT] (CALL_FILE | -)",
		Short: "Decide one call",
		Long: `Decide one call, record the decision, and print the verdict.

The call is JSON in any dialect: a file, "-" for standard input, or the JSON
itself. The exit status is 0 if it is allowed, 1 if it is denied or held for
review, and 2 if the gate could not tell.`,
		Example: `  groundwall verify --bundle bundles/bank --task "Show my balance" '{"tool":"get_account_summary"}'`,
		Args:    cobra.ExactArgs(1),
		RunE:    o.run,
	}
	settingFlags(cmd, "bundle", "bundle-name", "ledger", "engine", "grounding", "matcher", "shadow")
	formatFlag(cmd)
	cmd.Flags().Func("task", "the user's own `words`; repeat it for later turns", func(words string) error {
		o.turns, o.unanswered = append(o.turns, gate.Turn{Request: words, Assistant: strings.Join(o.unanswered, "\n\n")}), nil
		return nil
	})
	cmd.Flags().Func("assistant", "the assistant's `message` that the next --task answers", func(message string) error {
		o.unanswered = append(o.unanswered, message)
		return nil
	})
	cmd.Flags().StringVar(&o.now, "now", "", "the user's date or `time` (default this machine's)")
	cmd.Flags().StringVar(&o.principal, "principal", "", "the `name` of the user")
	cmd.Flags().StringVar(&o.attributes, "attributes", "", "the task's attributes, as a `JSON` object")
	cmd.Flags().BoolVar(&o.explain, "explain", false, "show the matched words, each value's source and the runners-up")
	return cmd
}

func (o *verifyOptions) run(cmd *cobra.Command, args []string) (err error) {
	c, err := bundleSettings(cmd)
	if err != nil {
		return err
	}
	if len(o.unanswered) > 0 {
		return errors.New("no --task answers the last --assistant\nhint: give them in the order in which they were said")
	}
	text := []byte(args[0])
	if !strings.HasPrefix(args[0], "{") {
		if text, err = readInput(cmd, args[0]); err != nil {
			return err
		}
	}
	r := gate.Request{Entrance: "cli", Explain: o.explain}
	if text, r.Unreadable = canon.Text(text); r.Unreadable == nil {
		r.Call, r.Unreadable = call.Parse(text)
	}

	g, err := openGate(cmd, c)
	if err != nil {
		return err
	}
	defer g.Close()
	var preparing sync.WaitGroup
	if len(o.turns) > 0 {
		preparing.Go(func() { prepare(cmd, g) }) // while the task waits for the disk
	}
	task, err := o.openTask(cmd, g)
	if preparing.Wait(); err != nil {
		return err
	}
	if task != nil {
		r.Token = task.Token
	}
	verdict := g.Verify(cmd.Context(), r)

	if err := report(cmd, struct {
		call.Verdict
		Task *gate.Opened `json:"task,omitempty"`
	}{verdict, task}, func(w io.Writer) {
		printVerdict(w, verdict)
		if o.explain {
			var words []string
			for _, turn := range o.turns {
				words = append(words, turn.Request)
			}
			explain(w, verdict, words)
		}
	}); err != nil {
		return err
	}
	switch {
	case verdict.Allowed():
		return nil
	case verdict.Has(call.Unavailable):
		return errors.New("the gate could not tell, so the call is not allowed")
	case verdict.Has(call.NoTask) && task == nil:
		fmt.Fprintln(cmd.ErrOrStderr(), "hint: pass the user's words with --task, or use --grounding off")
	case verdict.Has(call.Budget) && o.principal == "":
		fmt.Fprintln(cmd.ErrOrStderr(), "hint: a budget that is kept for each principal needs --principal")
	}
	return errNo
}

// openTask opens the task that the flags describe, if they do.
func (o *verifyOptions) openTask(cmd *cobra.Command, g *gate.Gate) (*gate.Opened, error) {
	task := gate.Task{Principal: o.principal, Now: time.Now()}
	if len(o.turns) > 0 {
		task.Request, task.Assistant = o.turns[0].Request, o.turns[0].Assistant
	}
	if o.now != "" {
		var err error
		if task.Now, err = call.ParseTime(o.now, time.Local); err != nil {
			return nil, fmt.Errorf("--now: %w", err)
		}
	}
	if o.attributes != "" {
		v, err := canon.Parse([]byte(o.attributes))
		if err := errors.Join(err, canon.Bind(v, &task.Attributes)); err != nil {
			return nil, fmt.Errorf("--attributes: %w", err)
		}
	}
	if task.Request == "" && task.Principal == "" && task.Attributes == nil {
		return nil, nil
	}
	opened, err := g.OpenTask(cmd.Context(), task)
	for i := 1; err == nil && i < len(o.turns); i++ {
		err = g.AddTurn(cmd.Context(), opened.ID, o.turns[i])
	}
	return &opened, err
}

func printVerdict(w io.Writer, v call.Verdict) {
	fmt.Fprintln(w, strings.TrimSpace(strings.ToUpper(string(v.Decision))+"  "+printable(v.Tool)))
	field := func(name, value string) { fmt.Fprintf(w, "  %-12s %s\n", name, printable(value)) }
	if v.Shadow != "" {
		field("shadow", "without shadow mode: "+string(v.Shadow))
	}
	for _, r := range v.Reasons {
		printReason(w, r, r.Message)
	}
	if v.Allowed() {
		field("evidence", fmt.Sprintf("%s, confidence %.2f", v.Evidence.Mode, v.Evidence.Confidence))
	}
	if len(v.Suggestions) > 0 {
		field("would fit", strings.Join(v.Suggestions, ", "))
	}
	if v.Hold != "" {
		field("hold", v.Hold)
	}
	if v.Certificate != "" {
		field("certificate", fmt.Sprintf("%.24s… (whole with --format json)", v.Certificate))
	}
}

func printReason(w io.Writer, r call.Reason, text string) {
	fmt.Fprintf(w, "  %s: %s [%s]\n", r.Code, printable(text), printable(r.Rule))
}
