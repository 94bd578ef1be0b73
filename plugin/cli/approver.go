package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/entrance/auth"
	"github.com/groundwall/groundwall/plugin/internal/entrance/httpapi"
)

const approverTimeout = time.Minute

// asApprover calls a route below /v1/groundwall/approvals. Without --gate it
// serves the route itself, so the same checks apply either way.
func asApprover(cmd *cobra.Command, method, path string, body []byte, reply any) error {
	c, err := settings(cmd)
	if err != nil {
		return err
	}
	client := &http.Client{Timeout: approverTimeout}
	base, _ := cmd.Flags().GetString("gate")
	if base == "" {
		g, err := openLedgerGate(cmd, c)
		if err != nil {
			return err
		}
		defer g.Close()
		api, err := httpapi.New(g)
		if err != nil {
			return err
		}
		base, client.Transport = "http://localhost", inProcess{api.Mux()}
	}
	tokenFile, _ := cmd.Flags().GetString("token-file")
	token, err := auth.ReadToken(cmp.Or(tokenFile, auth.TokenPath(c.State, auth.Approver)))
	if err != nil {
		return fmt.Errorf("%w\nhint: name the approver's credential with --token-file", err)
	}

	req, err := http.NewRequestWithContext(cmd.Context(), method, strings.TrimSuffix(base, "/")+"/v1/groundwall/approvals"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	res, err := client.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	if err != nil || res.StatusCode == http.StatusOK {
		return errors.Join(err, canon.Unmarshal(text, reply))
	}
	refusal := struct{ Error string }{res.Status}
	_ = canon.Unmarshal(text, &refusal) // else the status says it
	return errors.New(printable(refusal.Error))
}

// inProcess is a transport that needs no listener.
type inProcess struct{ http.Handler }

func (p inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	p.ServeHTTP(w, r)
	return w.Result(), nil
}
