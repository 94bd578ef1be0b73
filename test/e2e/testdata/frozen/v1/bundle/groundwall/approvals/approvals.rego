# METADATA
# description: Four eyes. An approver never settles their own call.
package groundwall.approvals

deny contains "nobody approves their own call" if {
	input.approver.by == "approver"
	input.approver.name == input.task.principal
}
