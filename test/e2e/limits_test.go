package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"

	"github.com/groundwall/groundwall/internal/harness"
)

func padded(text string, size int) string { return text + strings.Repeat(" ", size-len(text)) }

func TestLimitsBehindEnvoy(t *testing.T) {
	shop, _ := envoyShop(t)
	rig := envoyPin(t, nil, shop, nil).serve(t, "")
	task := rig.Open(t, "Refund order 7 with the amount 40")
	conn, err := grpc.NewClient(rig.grpc, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	harness.Limits(t, []harness.Limit{
		{What: "a body", Most: 4 << 20, Past: "too large: it is over the limit of 4 MiB", Try: func(n int) error {
			check := envoyCheck(padded(`{"order":7,"amount":40}`, n))
			request := check.GetAttributes().GetRequest().GetHttp()
			check.Attributes.ContextExtensions["groundwall_server"], request.Path, request.Headers["groundwall-task"] = "shop", "/v1/refunds", task.Token
			if status, body := envoyAsk(t, rig.grpc, check); status != 0 {
				return errors.New(body)
			}
			return nil
		}},
		{What: "a message", Most: 32 << 20, Past: "ResourceExhausted", Try: func(n int) error {
			envelope := proto.Size(envoyCheck(padded("", 30<<20))) - 30<<20
			_, err := authv3.NewAuthorizationClient(conn).Check(t.Context(), envoyCheck(padded("", n-envelope)))
			return err
		}},
	})
}

func TestAHooksEventMayHave64MiB(t *testing.T) {
	bundle, state := hookBank(t), t.TempDir()
	harness.Limits(t, []harness.Limit{{What: "an event", Most: 64 << 20, Past: "exit 2: error: the input is over the limit of 64 MiB", Try: func(n int) error {
		event := padded(hookEvent("UserPromptSubmit", hookFields{"prompt": "Get the account summary"}), n)
		if out := harness.Run(t, event, "hook", "claude", "--bundle", bundle, "--state", state); out.Exit != 0 {
			return fmt.Errorf("exit %d: %s", out.Exit, out.Stderr)
		}
		return nil
	}}})
}
