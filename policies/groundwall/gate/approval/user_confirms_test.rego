package groundwall.gate.approval_test

import data.groundwall.gate.approval

_doubt := {"code": "PRECONDITION", "stage": "contract", "message": "an unknown program"}

_after_confirmation(decision, shown, setting) := remaining if {
	remaining := approval.settled({object.union(_doubt, {"decision": decision})})
		with input.approval as {"approved": true, "by": "user", "reasons": shown}
		with data.groundwall.settings.user_confirms as setting
}

test_user_confirms_only_grounding_by_default if count(_after_confirmation("review", [_doubt], "grounding")) == 1

test_user_confirms_any_review if count(_after_confirmation("review", [_doubt], "any")) == 0

test_user_confirms_only_what_was_shown if count(_after_confirmation("review", [], "any")) == 1

test_user_confirms_no_denial if count(_after_confirmation("deny", [_doubt], "any")) == 1
