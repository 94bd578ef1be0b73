# METADATA
# description: |
#   The settings in force for a call: the process's override, then the tool's or
#   its server's value, then the bundle's.
package groundwall.gate.setting

# METADATA
# description: How much evidence the call needs.
grounding := mode if {
	mode := input.overrides.grounding
} else := mode if {
	mode := input.tool.grounding
} else := data.groundwall.settings.grounding

# METADATA
# description: What matches tools to the user's words.
matcher := name if {
	name := input.overrides.matcher
} else := data.groundwall.settings.matcher
