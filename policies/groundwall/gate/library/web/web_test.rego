package groundwall.gate.library.web_test

import data.groundwall.gate.library.web

_contract := {"url": "url", "allow": "*.example.com", "block": "admin.example.com", "body": "body", "method": "method"}

_causes(arguments, keys) := {violation.cause | some violation in violations} if {
	contract := {"web": object.union(_contract, keys)}

	violations := web.violations with input as {
		"tool": {"contract": contract, "effects": []},
		"arguments": object.union({"url": "https://a.example.com"}, arguments),
	}
}

test_every_url_is_held_to_both_lists if {
	_causes({}, {}) == set()
	_causes({"url": "https://admin.example.com"}, {}) == {"blocked"}
	_causes({"url": ["https://a.example.com", "https://other.test"]}, {}) == {"url"}
}

test_submitting_is_an_effect if {
	_causes({"body": "", "method": "get"}, {}) == set()
	_causes({"body": {"a": 1}}, {}) == {"form_submission"}
	_causes({"method": "POST"}, {}) == {"form_submission"}
	_causes({"method": false}, {}) == {"form_submission"}
}

test_every_argument_is_scanned_unless_excepted if {
	_causes({"note": "jane@mail.test"}, {}) == {"sensitive"}
	_causes({"note": "jane@mail.test"}, {"permit": ["email"]}) == set()
	_causes({"note": "jane@mail.test"}, {"unscanned": "note"}) == set()
}
