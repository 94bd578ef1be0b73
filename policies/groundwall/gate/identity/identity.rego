# METADATA
# description: Is this the tool that was reviewed, and is there a task that may use it?
package groundwall.gate.identity

import data.groundwall.gate.finding
import data.groundwall.gate.setting

findings contains finding.by("unknown_tool", finding.deny("UNKNOWN_TOOL", "identity", message)) if {
	not input.tool
	message := sprintf("no tool named %s is pinned", [input.name])
}

findings contains finding.by("tool_changed", finding.deny("TOOL_DRIFT", "identity", message)) if {
	input.live != input.tool.manifest_hash
	message := sprintf(
		"%s is no longer published as it was reviewed; an operator must check it with `groundwall pin --check`",
		[input.tool.id],
	)
}

findings contains finding.by("review_unconfirmed", finding.review("TOOL_DRIFT", "identity", message)) if {
	input.tool.unconfirmed
	message := sprintf(
		"the behaviour of %s changed after its review; check the reviewed values, then set `confirmed: %s`",
		[input.tool.id, input.tool.behavior_hash],
	)
}

findings contains finding.by("no_task", finding.deny("NO_TASK", "task", message)) if {
	not input.task
	setting.grounding != "off"
	message := "the call has no task: the application that holds the user's words must open one, and pass its token"
}

findings contains finding.by("task_frozen", finding.deny("POSTCONDITION", "task", message)) if {
	input.task.frozen
	message := "the task is frozen, because an earlier result broke its contract"
}

findings contains finding.by("not_allowed", finding.deny("NOT_SELECTED", "task", message)) if {
	input.task.not_allowed
	data.groundwall.settings.checks.allowed_tools
	message := sprintf("%s is not among the tools that this task may use", [input.tool.id])
}

findings contains finding.by("not_selected", finding.deny("NOT_SELECTED", "task", message)) if {
	input.task.not_selected
	data.groundwall.settings.checks.selected
	message := sprintf("%s is not among the tools that the model chose", [input.tool.id])
}
