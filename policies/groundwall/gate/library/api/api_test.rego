package groundwall.gate.library.api_test

import data.groundwall.gate.library.api

_token := {"from": {"attribute": "token"}, "issuer": "i", "audience": "a", "keys": [{"kty": "OKP"}]}

_causes(contract, attributes, read_only) := {violation.cause | some violation in violations} if {
	violations := api.violations with input as {
		"tool": {"contract": {"api": contract}, "effects": [], "read_only": read_only},
		"arguments": {},
		"task": {"attributes": attributes},
	}
}

test_scopes_may_come_from_the_task if {
	contract := {"scopes": ["a", "b"], "granted": {"attribute": "scopes"}}
	_causes(contract, {"scopes": "b a c"}, true) == set()
	_causes(contract, {"scopes": ["a", "bb"]}, true) == {"scope"}
	_causes(contract, {}, true) == {"scope"}
}

test_without_a_method_a_tool_that_writes_must_say_so if {
	_causes({"scopes": []}, {}, false) == {"external_change"}
}

test_a_malformed_token_is_a_refusal_and_not_an_error if {
	every token in [null, 7, "", "a.b", "a.b.c", "e30.e30.e30", "W10.W10.AA", "eyJhbGciOiJub25lIn0.eyJleHAiOjF9.AA"] {
		_causes({"token": _token}, {"token": token}, true) == {"token"}
	}
}
