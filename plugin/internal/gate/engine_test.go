package gate

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/version"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/policy/engine"
)

func TestTheEngineThatDecidedIsOnTheRecord(t *testing.T) {
	f := newFixture(t)
	f.edit("groundwall/shared/odd/odd.rego", "", `package groundwall.shared.odd

deny contains "odd" if to_number(input.arguments.to) > 1`).activate()
	var heard Event
	f.hooks.Decided = func(_ context.Context, e Event) { heard = e }

	for call, want := range map[string]string{
		`{"tool":"banking/get_account_summary"}`: engine.Kinds()[0],
		transfer(5):                              engine.Interpreter,
		`{"tool":`:                               "",
	} {
		f.verify(Opened{}, call)
		e, err := f.ledger.Entry(t.Context(), heard.Entry)
		f.must(err)
		var recorded record.Authority
		if f.must(json.Unmarshal(e.Body, &recorded)); recorded.Engine != want || heard.Engine != want {
			t.Errorf("%s: the ledger has %q and the event %q, want %q", call, recorded.Engine, heard.Engine, want)
		}
	}
}

func TestAGateSaysThatItsOPAIsUntested(t *testing.T) {
	if len(engine.Kinds()) == 1 {
		t.Skip("this build has no wasm engine")
	}
	defer func(real string) { version.Version = real }(version.Version)
	version.Version = "1.99.0"
	c, said := config.Default(), ""
	c.State = t.TempDir()
	g, err := Open(t.Context(), c, Hooks{Warn: func(err error) { said += err.Error() }})
	if err != nil || g.Close() != nil || !strings.Contains(said, "not tested with OPA 1.99.0") {
		t.Errorf("it said %q: %v", said, err)
	}
}
