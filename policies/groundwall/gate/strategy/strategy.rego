# METADATA
# description: How far a call is verified. Identity and schema are always checked.
# related_resources:
#   - https://github.com/groundwall/groundwall/blob/main/docs/reference/strategies.md
package groundwall.gate.strategy

_name := name if {
	name := input.overrides.strategy
} else := data.groundwall.settings.strategy

# METADATA
# description: The stages that run. A name that is not known runs them all.
# scope: document
default runs := {"contract", "ground", "deep"}

runs := set() if {
	_name == "schema"
} else := {"contract", "ground"} if {
	_name == "semantic"
}

# METADATA
# description: |
#   Whether the solver and the database are asked about every statement. If not,
#   they are spared those that are too simple for them to fault.
# scope: document
default thorough := true

thorough := false if {
	_name == "combined"
	input.tool.risk in {"low", "medium"}
}

# METADATA
# description: Whether even a statement that names no write gets a dry run.
exhaustive if _name != "combined"
