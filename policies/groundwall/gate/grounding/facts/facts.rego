# METADATA
# description: |
#   The evidence that the host gathers. Each is asked for only when a rule reads
#   it, and a model that is missing stops the whole decision.
package groundwall.gate.grounding.facts

import data.groundwall.gate.setting

# METADATA
# description: Whether there are words of the user's to ground in.
has_task if input.task.turns > 0

# METADATA
# description: Whether every call needs evidence of its own.
strict if setting.grounding == "strict"

# METADATA
# description: Whether the gate has read all that the agent has.
whole_history if {
	input.history == "complete"
	call.partial == false
}

# METADATA
# description: Whether the call only reads.
reads if call.effect == "read"

# METADATA
# description: The facts of the call. plugin/internal/ground/doc.go lists them.
call := groundwall.ground("facts", input.tool.review_hash, setting.matcher)

# METADATA
# description: The judge's ruling, or why it could not be asked.
ruling := groundwall.ground("ruling", input.tool.review_hash, setting.matcher)

# METADATA
# description: The tools that the task's words reach.
candidates := groundwall.ground("candidates", input.tool.review_hash, setting.matcher)

# METADATA
# description: All of it, for a person.
explanation := groundwall.ground("explanation", input.tool.review_hash, setting.matcher)
