package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/oauth"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
	"github.com/groundwall/groundwall/plugin/internal/ops/pin"
	"github.com/groundwall/groundwall/plugin/internal/registry/toollist"
)

func init() { commands = append(commands, pinCommand) }

func pinCommand() *cobra.Command {
	var (
		options       pin.Options
		headers       []string
		check, review bool
		scope         pin.Scope
		signIn        oauth.Options
	)
	cmd := &cobra.Command{
		Use:   "pin --bundle DIR [--server NAME] (FILE | URL | -- COMMAND...)",
		Short: "Pin a server's tools into a bundle, or check them for drift",
		Long: `Pin a server's tools into a bundle, or check them for drift.

The tools come from a live MCP server, an OpenAPI 3 document, or a saved list
(- for standard input) as MCP, OpenAI, Anthropic, Gemini or Bedrock writes it,
in JSON or YAML. Only files under groundwall/pins are replaced.`,
		Example: `  groundwall pin --bundle policy --server files -- mcp-server-filesystem ./docs
  groundwall pin --bundle policy --server crm --header 'Authorization: Bearer ${TOKEN}' https://crm.example/mcp
  groundwall pin --bundle policy --server shop --check openapi.yaml`,
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := bundleSettings(cmd)
			if err != nil {
				return err
			}
			if signIn.State = c.State; !check { // which runs where nobody is
				signIn.Visit = visitor(cmd, cmp.Or(options.Server, "the server"))
			}
			list, err := listTools(cmd, args, headers, signIn)
			if err != nil {
				return err
			}
			plan, err := pin.Compare(c.Bundle, list, options)
			if err != nil {
				return err
			}
			if !check {
				err = writePlan(cmd, plan, review || scope.Folders != nil || scope.Sites != nil, scope)
			}
			if printNotes(cmd, plan.Notes); err != nil {
				return err
			}
			err = report(cmd, plan, func(w io.Writer) { printPlan(w, plan, check) })
			if err == nil && check && plan.Drift {
				return errNo
			}
			return err
		},
	}
	settingFlags(cmd, "bundle")
	formatFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&options.Server, "server", "", "the `name` to pin the tools under; in a list of several servers, the one to take")
	flags.BoolVar(&check, "check", false, "write nothing; show what differs from the pins, and exit with 1 if anything does")
	flags.BoolVar(&options.KeepPrevious, "keep-previous", false, "accept the former definitions too, until the next pin without this flag")
	flags.StringArrayVar(&headers, "header", nil, "send this `header` to the URL; ${NAME} in it is read from the environment")
	flags.BoolVar(&review, "review", false, "also write the review that ships for this server")
	flags.StringArrayVar(&scope.Folders, "folder", nil, "write that review, and keep the server within this `folder`")
	flags.StringArrayVar(&scope.Sites, "site", nil, "write that review, and keep the server to this `site`")
	signInFlags(cmd, &signIn.Client)
	return cmd
}

func printNotes(cmd *cobra.Command, notes []string) {
	for _, note := range notes {
		cmd.PrintErrln("warning:", printable(note))
	}
}

// writePlan pins the tools, and writes or offers the review that ships for them.
func writePlan(cmd *cobra.Command, plan *pin.Plan, review bool, scope pin.Scope) error {
	if review {
		if err := plan.Accept(scope); err != nil {
			return err
		}
	}
	if err := plan.Write(); err != nil || plan.Offer == nil {
		return err
	}
	if review {
		cmd.PrintErrf("wrote the review of the %s server to groundwall/tools/%s/data.yaml\n", plan.Offer.Name, plan.Servers[0])
		return nil
	}
	how := map[string]string{"folder": ", or --folder DIR to confine it too", "site": ", or --site HOST to confine it too"}[plan.Offer.Needs]
	cmd.PrintErrf("hint: these are the tools of the %s server, of which a review ships with groundwall; to take it, pin again with --review%s\n", plan.Offer.Name, how)
	return nil
}

// listTools reads the tools of the source that args name.
func listTools(cmd *cobra.Command, args, headers []string, signIn oauth.Options) (*toollist.List, error) {
	header, err := upstream.Headers(headers)
	if err != nil {
		return nil, err
	}
	switch {
	case cmd.ArgsLenAtDash() == 0 && len(args) > 0:
		return pin.Fetch(cmd.Context(), upstream.Endpoint{Command: args, Header: header, Stderr: cmd.ErrOrStderr()})
	case len(args) != 1:
		return nil, errors.New("pin takes one file, one URL, or a command after --")
	case strings.Contains(args[0], "://"):
		return pin.Fetch(cmd.Context(), oauth.SignIn(upstream.Endpoint{URL: args[0], Header: header}, signIn))
	}
	text, err := readInput(cmd, args[0])
	if err != nil {
		return nil, err
	}
	list, err := toollist.Read(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", args[0], err)
	}
	stem := strings.TrimSuffix(filepath.Base(args[0]), filepath.Ext(args[0]))
	list.Name = cmp.Or(list.Name, toollist.ServerName(stem))
	return list, nil
}

var statusWords = map[pin.Status]string{
	pin.Added:    "new",
	pin.Removed:  "no longer listed",
	pin.Prose:    "only prose changed",
	pin.Behavior: "behaviour changed",
	pin.Previous: "has its former definition",
}

func printPlan(w io.Writer, plan *pin.Plan, check bool) {
	count := map[pin.Status]int{}
	unusable := 0
	for _, c := range plan.Tools {
		count[c.Status]++
	}
	first := count[pin.Added] == len(plan.Tools) // then a line for each would say nothing
	for _, c := range plan.Tools {
		if c.Status != pin.Unchanged && !first {
			fmt.Fprintf(w, "%s: %s\n", printable(c.ID), statusWords[c.Status])
		}
		printFields(w, c)
		if c.Kept != "" && !check {
			fmt.Fprintf(w, "  still pinned: %s\n", printable(c.Kept))
		}
		if c.Unusable != "" {
			unusable++
			fmt.Fprintf(w, "%s: unusable, since %s\n", printable(c.ID), printable(c.Unusable))
		}
	}

	var details []string
	for _, status := range []pin.Status{pin.Added, pin.Removed, pin.Behavior, pin.Prose, pin.Previous} {
		if count[status] > 0 && (check || !first) {
			details = append(details, fmt.Sprintf("%s: %d", statusWords[status], count[status]))
		}
	}
	if unusable > 0 {
		details = append(details, fmt.Sprintf("unusable: %d", unusable))
	}
	summary := fmt.Sprintf("%d tools of %s", plan.Listed, plan.Servers[0])
	if len(plan.Servers) > 1 {
		summary = fmt.Sprintf("%d tools of %d servers", plan.Listed, len(plan.Servers))
	} else if plan.Listed == 1 {
		summary = "1 tool of " + plan.Servers[0]
	}
	if len(details) > 0 {
		summary += " (" + strings.Join(details, ", ") + ")"
	}
	switch {
	case !check:
		fmt.Fprintln(w, "pinned", summary)
	case plan.Drift:
		fmt.Fprintln(w, "drift in", summary)
	default:
		fmt.Fprintln(w, "no drift in", summary)
	}
}

// printFields shows values whole: what was slipped into a description is
// usually at its end.
func printFields(w io.Writer, c pin.Change) {
	for _, f := range c.Fields {
		kind := "prose"
		if f.Behavior {
			kind = "behaviour"
		}
		fmt.Fprintf(w, "  %s (%s)\n", printable(f.Path), kind)
		for i, value := range []*any{f.Pinned, f.Now} {
			if value != nil {
				text, _ := canon.Encode(*value)
				fmt.Fprintf(w, "    %c %s\n", "-+"[i], printable(string(text)))
			}
		}
	}
	if c.More > 0 {
		fmt.Fprintf(w, "  and %d more fields\n", c.More)
	}
}
