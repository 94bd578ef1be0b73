# METADATA
# description: |
#   Evidence against a call, with one rule in each file. A rule adds to "found",
#   which nothing overrules, or to "doubts", which a judge may settle.
package groundwall.gate.grounding.rules

# METADATA
# description: What stands, unless judge.enabled lets the judge settle it.
firm contains finding if {
	some finding in found
	not _left_out(finding)
}

# METADATA
# description: What stands unless a judge was asked.
open contains finding if {
	some finding in doubts
	not _left_out(finding)
}

_left_out(finding) if finding.rule == input.overrides.without
