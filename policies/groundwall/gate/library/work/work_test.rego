package groundwall.gate.library.work_test

import data.groundwall.gate.library.work

_call(command, grants) := {
	"tool": {"contract": {
		"grants": true,
		"shell": {"command": "c"},
		"files": {"sandbox": ["/w", "/tmp"], "work": "/w", "disposable": ["dist"]},
	}},
	"arguments": {"c": command},
	"task": {"attributes": {}, "grants": grants},
}

_messages(command, grants) := {violation.message | some violation in violations} if {
	violations := work.violations with input as _call(command, grants)
}

test_a_deed_is_named_with_what_it_loses if {
	_messages("git reset --hard", []) == {"git reset --hard discards uncommitted changes"}
	_messages("rm -r src", []) == {"rm -r src deletes many files at once"}
}

test_what_is_not_work_may_go if {
	_messages("rm -r dist /tmp/x", []) == set()
}

test_a_grant_covers_only_a_plain_push if {
	count(_messages("git push", [])) == 1

	grants := [{"kind": "command", "value": "git push"}]
	_messages("git push", grants) == set()
	count(_messages("git push --force", grants)) == 1
}
