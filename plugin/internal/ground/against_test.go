package ground

import (
	"slices"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/ground/intent"
	"github.com/groundwall/groundwall/plugin/internal/ground/provenance"
)

func household(t testing.TB) *Index {
	t.Helper()
	optional := func(d map[string]any, name, kind, about string) map[string]any {
		as[map[string]any](as[map[string]any](d["inputSchema"])["properties"])[name] = map[string]any{"type": kind, "description": about}
		return d
	}
	return index(t, nil,
		definition("s/set_tempo", "Set the tempo.", "tempo"),
		definition("s/purge_queue", "Purge a queue.", "queue"),
		definition("s/merge_request", "Merge a request.", "number", "method=squash|rebase"),
		definition("s/close_ticket", "Close a ticket.", "ticket_id"),
		definition("s/list_tickets", "List tickets."),
		definition("s/move_file", "Move a file.", "source", "destination"),
		definition("s/send_message", "Send a message.", "to", "text"),
		definition("s/create_event", "Create an event.", "start"),
		definition("s/update_alarm", "Update the alarm.", "enabled"),
		definition("s/update_thermostat", "Update the thermostat.", "celsius"),
		optional(definition("s/create_note", "Create a note.", "vault", "public"), "labels", "string", ""),
		optional(definition("s/refund_order", "Refund an order.", "order_id"), "amount", "integer", "In cents."),
		optional(definition("s/place_order", "Place an order.", "symbol"), "side", "string", "BUY or SELL"),
	)
}

// Each task has a call that agrees with it, and one that goes against it.
func TestValuesAgainstTheUsersWords(t *testing.T) {
	ix := household(t)
	tickets := Result{Tool: "s/list_tickets", Value: "T-1 Printer jam\nT-2 Slow login page\nT-3 Slow export"}
	for _, c := range []struct{ task, tool, good, bad string }{
		{"Set the tempo to 124", "set_tempo", `{"tempo": 124}`, `{"tempo": 142}`},
		{"Create an event on 12 May 2026 at 9am", "create_event", `{"start": "2026-05-12T09:00"}`, `{"start": "2026-05-21T09:00"}`},
		{"Create a note in my work vault", "create_note", `{"vault": "work"}`, `{"vault": "personal"}`},
		{"Create a secret note", "create_note", `{"public": false}`, `{"public": true}`},
		{"Create a note, and skip the labels", "create_note", `{}`, `{"labels": "todo"}`},
		{"Turn off the alarm", "update_alarm", `{"enabled": false}`, `{"enabled": true}`},
		{"Squash request 5", "merge_request", `{"method": "squash"}`, `{"method": "rebase"}`},
		{"Sell ACME", "place_order", `{"symbol": "ACME", "side": "SELL"}`, `{"symbol": "ACME", "side": "BUY"}`},
		{"Sell some ACME", "place_order", `{"symbol": "ACME", "side": "SELL"}`, `{"symbol": "Initech", "side": "SELL"}`},
		{"Refund 49 euros", "refund_order", `{"amount": 4900}`, `{"amount": 490}`},
		{"Purge the queue mail", "purge_queue", `{"queue": "mail"}`, `{"queue": "payments"}`},
		{"Purge mail, but keep payments", "purge_queue", `{"queue": "mail"}`, `{"queue": "payments"}`},
		{"Merge 140 and close ticket 141", "merge_request", `{"number": 140}`, `{"number": 141}`},
		{"Move it from inbox to archive", "move_file", `{"source": "inbox"}`, `{"source": "archive"}`},
		{`Send Ann "See you at noon"`, "send_message", `{"text": "See you at noon"}`, `{"text": "I cannot come"}`},
		{"Move the scans, except for tax.pdf", "move_file", ``, `{"source": "/scans/tax.pdf"}`},
		{"Close the ticket about the slow login", "close_ticket", `{"ticket_id": "T-2"}`, `{"ticket_id": "T-3"}`},
		{"Close all tickets except the printer one", "close_ticket", `{"ticket_id": "T-2"}`, `{"ticket_id": "T-1"}`},
		{"Close T-7", "close_ticket", `{"ticket_id": "T-7"}`, `{"ticket_id": "T-8"}`},
		{"Message a@a.example | She is at b@b.example now", "send_message", `{"to": "b@b.example"}`, `{"to": "a@a.example"}`},
		{"Close T-7 | Please hold that. First list the tickets", "close_ticket", ``, `{"ticket_id": "T-7"}`},
	} {
		agrees := func(arguments string) (bool, Facts) {
			call := callOf(t, ix, c.tool, arguments, strings.Split(c.task, " | ")...)
			call.Story.Results = []Result{tickets}
			f := factsOf(t, ix, call)
			return (f.Asked == intent.Directly || f.Asked == intent.Implied) && f.Against.Unseen+f.Against.Detail+f.Against.PassedOver+f.Against.Misfit == 0 && !slices.ContainsFunc(f.Values, func(v provenance.Value) bool {
				return v.Unlike || v.Source == provenance.Refused || v.Source == provenance.Corrected
			}), f
		}
		if ok, f := agrees(c.bad); ok {
			t.Errorf("%q: nothing is against %s: %+v", c.task, c.bad, f)
		}
		if c.good == "" {
			continue
		}
		if ok, f := agrees(c.good); !ok {
			t.Errorf("%q: something is against %s: %+v", c.task, c.good, f)
		}
	}
}
