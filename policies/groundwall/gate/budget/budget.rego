# METADATA
# description: |
#   Turns the budgets that a bundle declares into claims. The ledger grants them
#   in the transaction that lets the call run.
package groundwall.gate.budget

import data.groundwall.gate.finding

claims contains {
	"name": _name(declared),
	"scope": _scope(declared.per),
	"amount": _amount(declared),
	"limit": declared.limit,
	"window": object.get(declared, "window", ""),
} if {
	some declared in _budgets
}

findings contains finding.by("budget_scope", finding.deny("BUDGET", "budget", message)) if {
	some declared in _budgets
	not _has_scope(declared)
	message := sprintf("budget %s is kept for each %s, and the call has none", [_name(declared), declared.per])
}

findings contains finding.by("budget_amount", finding.deny("BUDGET", "budget", message)) if {
	input.arguments
	some declared in _budgets
	not _amount(declared)
	message := sprintf("budget %s needs %s to be a number, zero or more", [_name(declared), declared.sum])
}

_budgets contains declared if some declared in input.tool.budgets

_budgets contains declared if {
	some declared in data.groundwall.settings.budgets
	_covers(declared)
}

_covers(declared) if input.tool.id in declared.tools

_covers(declared) if {
	some tag in declared.tags
	tag in input.tool.tags
}

_covers(declared) if {
	not declared.tools
	not declared.tags
}

_name(declared) := name if {
	name := declared.name
} else := concat(":", [input.tool.id, object.get(declared, "sum", "calls")])

_has_scope(declared) if _scope(declared.per)

_scope("task") := ["task", input.task.id]

_scope("principal") := ["principal", input.task.principal] if input.task.principal != ""

_scope("tool") := ["tool", input.tool.id]

_scope("all") := ["all"]

_amount(declared) := 1 if not declared.sum

_amount(declared) := value if {
	value := object.get(input.arguments, split(declared.sum, "."), null)
	_is_amount(value)
}

_is_amount(value) if {
	is_number(value)
	value >= 0
}

_is_amount(value) if {
	is_string(value)
	regex.match(`^(0|[1-9][0-9]{0,59})(\.[0-9]{1,60})?$`, value)
}
