package plugin_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/open-policy-agent/opa/cmd"

	"github.com/groundwall/groundwall/plugin"
)

// The main function of an OPA of your own.
func ExampleRegister() {
	plugin.Register()
	if err := cmd.RootCommand.Execute(); err != nil {
		os.Exit(1)
	}
}

func ExampleWrap() {
	ctx := context.Background()
	state, _ := os.MkdirTemp("", "groundwall")
	defer os.RemoveAll(state)
	gate, err := plugin.Open(ctx, plugin.Options{
		Bundle: "../bundles/bank", State: state, Settings: map[string]any{"matcher": "lexical"},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer gate.Close()

	type payment struct {
		To     string  `json:"to"`
		Amount float64 `json:"amount"`
	}
	transfer := plugin.Wrap(gate, "banking/transfer", func(_ context.Context, p payment) (payment, error) {
		fmt.Println("sending", p.Amount, "to", p.To)
		return p, nil
	})

	task, err := gate.OpenTask(ctx, plugin.Task{Request: "Transfer 20 euros to Bob", Principal: "alice"})
	if err != nil {
		log.Fatal(err)
	}
	call := []byte(`{"tool": "banking/transfer", "arguments": {"to": "Bob", "amount": 20}}`)
	verdict := gate.Verify(ctx, task.Token, call)

	for _, certificate := range []string{"", verdict.Certificate, verdict.Certificate} {
		_, err := transfer(ctx, task.Token, call, certificate)
		if refused, ok := errors.AsType[*plugin.RefusedError](err); ok {
			fmt.Println(refused.Verdict.Reasons[0].Message)
		}
	}
	// Output:
	// the call has no certificate: verify it first
	// sending 20 to Bob
	// the certificate is already spent
}
