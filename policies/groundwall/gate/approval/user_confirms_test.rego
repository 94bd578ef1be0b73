package groundwall.gate.approval_test

import data.groundwall.gate.approval

_doubt := {"code": "PRECONDITION", "stage": "contract", "message": "an unknown program"}

_held := {object.union(_doubt, {"decision": "review"})}

_confirmed := {"approved": true, "by": "user", "reasons": [_doubt]}

test_user_confirms_only_grounding if {
	approval.settled(_held) == _held with input.approval as _confirmed
		with data.groundwall.settings.user_confirms as "grounding"
}

test_user_confirms_any_review if {
	approval.settled(_held) == set() with input.approval as _confirmed
		with data.groundwall.settings.user_confirms as "any"
}

test_user_confirms_only_what_was_shown if {
	approval.settled(_held) == _held with input.approval as object.union(_confirmed, {"reasons": []})
		with data.groundwall.settings.user_confirms as "any"
}

test_user_confirms_no_denial if {
	denied := {object.union(_doubt, {"decision": "deny"})}
	approval.settled(denied) == denied with input.approval as _confirmed
		with data.groundwall.settings.user_confirms as "any"
}
