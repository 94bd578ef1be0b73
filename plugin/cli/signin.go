package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/oauth"
)

// signInFlags are for an authorization server with which we cannot register ourselves.
func signInFlags(cmd *cobra.Command, client *oauth.Client) {
	client.Secret = os.Getenv("GROUNDWALL_OAUTH_CLIENT_SECRET")
	cmd.Flags().StringVar(&client.ID, "oauth-client-id", "", "sign in to the URL as the client with this `id`, and $GROUNDWALL_OAUTH_CLIENT_SECRET")
	cmd.Flags().IntVar(&client.Port, "oauth-port", 0, "the `port` of the sign-in's redirect, http://127.0.0.1:PORT/callback (default any)")
}

// visitor returns the function that sends a person to a server's sign-in page.
func visitor(cmd *cobra.Command, server string) func(page string) {
	return func(page string) {
		cmd.PrintErrf("to sign in to %s, open %s\n", printable(server), printable(page))
		oauth.Browse(page)
	}
}
