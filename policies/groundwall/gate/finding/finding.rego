# METADATA
# description: The shape of what a stage finds, and the decision that follows from it.
package groundwall.gate.finding

# METADATA
# description: A finding that refuses the call.
deny(code, stage, message) := {"decision": "deny", "code": code, "stage": stage, "message": message}

# METADATA
# description: A finding that holds the call for a person.
review(code, stage, message) := {"decision": "review", "code": code, "stage": stage, "message": message}

# METADATA
# description: The finding, with the stable id of the rule that gave it.
by(rule, found) := object.union(found, {"rule": rule})

# METADATA
# description: Whether one of the findings is more than a review.
denies(findings) if {
	some found in findings
	not _is_review(found)
}

_is_review(found) if found.decision == "review"

# METADATA
# description: Only the absence of findings allows.
decision(findings) := "allow" if {
	count(findings) == 0
} else := "deny" if {
	denies(findings)
} else := "review"

# METADATA
# description: The findings as a verdict gives them. The host names one that has no rule after its code.
reasons(findings) := {object.filter(found, {"code", "stage", "rule", "message"}) | some found in findings}
