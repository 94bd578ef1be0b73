package groundwall.approvals_test

import data.groundwall.approvals

_bob := {"by": "approver", "name": "bob"}

test_someone_else_may_approve if {
	count(approvals.deny) == 0 with input.approver as _bob with input.task.principal as "alice"
}

test_the_principal_may_not if {
	count(approvals.deny) == 1 with input.approver as _bob with input.task.principal as "bob"
}
