package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/entrance/auth"
	"github.com/groundwall/groundwall/plugin/internal/entrance/httpapi"
)

const approverTimeout = time.Minute

// asApprover lets act work on the gate that --gate names, or else on the state
// folder. The credential is checked either way.
func asApprover(cmd *cobra.Command, act func(context.Context, httpapi.Approver) error) error {
	c, err := settings(cmd)
	if err != nil {
		return err
	}
	var signIn func(context.Context, string) (httpapi.Approver, error)
	if address, _ := cmd.Flags().GetString("gate"); address != "" {
		client, err := httpapi.NewClient(address, http.DefaultTransport)
		if err != nil {
			return err
		}
		signIn = func(_ context.Context, token string) (httpapi.Approver, error) { return client.Approver(token), nil }
	} else {
		g, err := openLedgerGate(cmd, c)
		if err != nil {
			return err
		}
		defer g.Close()
		api, err := httpapi.New(g)
		if err != nil {
			return err
		}
		signIn = api.Approver
	}
	tokenFile, _ := cmd.Flags().GetString("token-file")
	token, err := auth.ReadToken(cmp.Or(tokenFile, auth.TokenPath(c.State, auth.Approver)))
	if err != nil {
		return fmt.Errorf("%w\nhint: name the approver's credential with --token-file", err)
	}

	ctx, cancel := context.WithTimeout(cmd.Context(), approverTimeout)
	defer cancel()
	approver, err := signIn(ctx, token)
	if err == nil {
		err = act(ctx, approver)
	}
	if err != nil {
		return errors.New(printable(err.Error())) // a policy's reason may quote the agent
	}
	return nil
}
