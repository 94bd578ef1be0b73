package groundwall.approvals_test

import data.groundwall.approvals

test_someone_else_may_approve if {
	count(approvals.deny) == 0 with input as {"approver": {"by": "approver", "name": "bob"}, "task": {"principal": "alice"}}
}

test_the_principal_may_not if {
	count(approvals.deny) == 1 with input as {"approver": {"by": "approver", "name": "bob"}, "task": {"principal": "bob"}}
}
