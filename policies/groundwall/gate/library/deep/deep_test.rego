package groundwall.gate.library.deep_test

import data.groundwall.gate.library.deep

_contract := {
	"statement": "s",
	"write": ["t", "u"],
	"database": "default",
	"rows": {"max": 2},
	"tables": {
		"t": {"columns": {"id": "int primary key", "n": "int", "u_id": "int references u"}, "invariants": ["n > 0"]},
		"u": {"columns": {"id": "int primary key"}},
	},
}

# These tests run outside a gate, where no verifier is at hand: one that is asked
# answers that it is unavailable.
_messages(text, contract, risk, strategy) := {violation.message | some violation in violations} if {
	violations := deep.violations with input as {
		"tool": {"contract": {"sql": contract}, "effects": [], "risk": risk},
		"arguments": {"s": text},
		"overrides": {"strategy": strategy},
	}
}

_tried(text, risk, strategy) if {
	some message in _messages(text, json.remove(_contract, ["tables/t/invariants"]), risk, strategy)
	startswith(message, "the dry run could not be made")
}

test_a_missing_solver_refuses if count(_messages("SELECT 1", _contract, "low", "combined")) == 1

test_combined_spares_simple_writes_the_dry_run if {
	every text in ["SELECT * FROM t", "UPDATE t SET n = 1 WHERE id = 1", "INSERT INTO u VALUES (1), (2)"] {
		not _tried(text, "medium", "combined")
	}
}

test_combined_tries_the_rest if {
	every text in [
		"UPDATE t SET n = 1 WHERE n = 2", "UPDATE t SET u_id = 1 WHERE id = 1", "UPDATE t SET other = 1 WHERE id = 1",
		"UPDATE t SET n = 1 WHERE id = 1 OR id = 2", "DELETE FROM t WHERE id = 1", "INSERT INTO t VALUES (1)",
		"INSERT INTO u VALUES (1), (2), (3)", "INSERT INTO u SELECT 1", "INSERT INTO u VALUES (1); INSERT INTO u VALUES (2)",
	] {
		_tried(text, "medium", "combined")
	}
}

test_high_risk_and_formal_try_every_write if {
	_tried("UPDATE t SET n = 1 WHERE id = 1", "high", "combined")
	_tried("UPDATE t SET n = 1 WHERE id = 1", "low", "formal")
}

test_only_formal_tries_a_query if {
	_tried("SELECT * FROM v", "low", "formal")
	not _tried("SELECT * FROM v", "high", "combined")
}

test_a_statement_with_unknown_effects_is_never_tried if {
	contract := object.remove(_contract, ["tables"])
	got := _messages("DELETE FROM t WHERE id = notify()", contract, "high", "formal")
	got == {"the statement was not tried on the database"}
}
