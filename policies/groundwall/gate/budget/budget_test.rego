package groundwall.gate.budget_test

import data.groundwall.gate.budget

_call(declared, arguments) := {
	"tool": {"id": "bank/pay", "tags": ["money"], "budgets": [declared]},
	"arguments": arguments,
	"task": {"id": "t", "principal": "alice"},
}

_sum := {"sum": "payment.amount", "limit": 10, "per": "principal", "window": "1h"}

test_a_count_claims_one if {
	want := {"name": "bank/pay:calls", "scope": ["task", "t"], "amount": 1, "limit": 3, "window": ""}
	budget.claims == {want} with input as _call({"limit": 3, "per": "task"}, {})
}

test_a_sum_claims_its_argument if {
	every amount in [0, 2.5, "2.50"] {
		call := _call(_sum, {"payment": {"amount": amount}})
		[claim.amount | some claim in budget.claims] == [amount] with input as call
		budget.findings == set() with input as call
	}
}

test_an_amount_that_cannot_be_summed_is_refused if {
	every payment in [{}, {"amount": -1}, {"amount": null}, {"amount": "1e3"}, {"amount": [1]}] {
		count(budget.findings) == 1 with input as _call(_sum, {"payment": payment})
	}
}

test_a_budget_needs_its_scope if {
	count(budget.findings) == 1 with input as object.remove(_call({"limit": 3, "per": "task"}, {}), {"task"})
}

test_shared_budgets_cover_by_tool_by_tag_or_everything if {
	shared := [
		{"name": "a", "limit": 1, "per": "all", "tools": ["bank/pay"]},
		{"name": "b", "limit": 1, "per": "tool", "tags": ["money"]},
		{"name": "c", "limit": 1, "per": "all"},
		{"name": "d", "limit": 1, "per": "all", "tags": ["other"]},
	]
	names := {claim.name | some claim in budget.claims} with input as {"tool": {"id": "bank/pay", "tags": ["money"]}}
		with data.groundwall.settings.budgets as shared
	names == {"a", "b", "c"}
}
