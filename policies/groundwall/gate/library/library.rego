# METADATA
# title: The contract library
# description: |
#   Checks the contract that a bundle declares for a tool in YAML. Each package
#   below yields violations, each with a cause; this one turns them into findings.
# related_resources:
#   - https://github.com/groundwall/groundwall/blob/main/docs/reference/contracts.md
package groundwall.gate.library

import data.groundwall.gate.finding
import data.groundwall.gate.library.api
import data.groundwall.gate.library.deep
import data.groundwall.gate.library.files
import data.groundwall.gate.library.post
import data.groundwall.gate.library.shell
import data.groundwall.gate.library.sql
import data.groundwall.gate.library.web
import data.groundwall.gate.library.work

# METADATA
# description: What the call's own text shows to be wrong.
# scope: document
default findings := set()

findings := {_finding(violation, "contract") | some violation in _violations} if {
	input.tool.contract
	input.arguments
}

# METADATA
# description: What the solver and the database find wrong.
# scope: document
default deep_findings := set()

deep_findings := {_finding(violation, "proof") | some violation in deep.violations} if {
	input.tool.contract.sql
	input.arguments
}

# METADATA
# description: The postconditions that a result breaks.
# scope: document
default result_findings := set()

result_findings := {_broken(message) | some message in post.failures} if {
	input.tool.contract.result
}

_broken(message) := finding.by("contract_result", finding.deny("POSTCONDITION", "result", message))

# METADATA
# description: Whether the task ends its work here.
freeze if {
	input.tool.contract.result.freeze
	count(post.failures) > 0
}

# METADATA
# description: The library claims nothing. A rate limit is one of the tool's budgets.
claims := set()

# METADATA
# description: The grants that a person could give, so that calls like this one are not held.
# scope: document
default grants := set()

grants := (files.offers | shell.offers) | work.offers if input.tool.contract.grants

_violations contains violation if {
	input.tool.contract.files.work
	some violation in work.violations
}

_violations contains violation if {
	input.tool.contract.api
	some violation in api.violations
}

_violations contains violation if {
	input.tool.contract.files
	some violation in files.violations
}

_violations contains violation if {
	input.tool.contract.shell
	some violation in shell.violations
}

_violations contains violation if {
	input.tool.contract.sql
	some violation in sql.violations
}

_violations contains violation if {
	input.tool.contract.web
	some violation in web.violations
}

_finding(violation, stage) := finding.by(concat("_", ["contract", violation.cause]), _weighed(violation, stage))

_weighed(violation, stage) := finding.review(_code(violation.cause), stage, violation.message) if {
	violation.cause in input.tool.contract.review
} else := finding.deny(_code(violation.cause), stage, violation.message)

_code(cause) := "SIDE_EFFECT" if {
	cause in {"network", "process", "form_submission", "external_change", "table"}
} else := "UNAVAILABLE" if {
	cause == "unavailable"
} else := "PRECONDITION"
