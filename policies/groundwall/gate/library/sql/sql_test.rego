package groundwall.gate.library.sql_test

import data.groundwall.gate.library.sql

_causes(text, keys) := {violation.cause | some violation in violations} if {
	violations := sql.violations with input as {
		"tool": {"contract": {"sql": object.union({"statement": "s"}, keys)}, "effects": ["table:log"]},
		"arguments": {"s": text},
		"task": {"attributes": {"tables": ["orders"]}},
	}
}

test_writes_need_permission if {
	_causes("INSERT INTO orders VALUES (1)", {"write": {"attribute": "tables"}}) == set()
	_causes("INSERT INTO orders VALUES (1)", {}) == {"write", "table"}
	_causes("INSERT INTO log VALUES (1)", {}) == {"write"}
	_causes("INSERT INTO a.b VALUES (1)", {"write": "a.*"}) == set()
	_causes(`INSERT INTO "a.b" VALUES (1)`, {"write": ["a.*", "public.orders"]}) == {"write", "table"}
}

test_reads_are_free_unless_listed if {
	_causes("TABLE users", {}) == set()
	_causes("TABLE users", {"read": [], "write": "orders"}) == {"read"}
	_causes("TABLE orders", {"read": [], "write": "orders"}) == set()
}

test_how_firm_a_bound_must_be if {
	_causes("DELETE FROM t WHERE total > 5", {"write": "t"}) == set()
	_causes("DELETE FROM t WHERE total > 5", {"write": "t", "where": "equality"}) == {"unbounded"}
	_causes("DELETE FROM t", {"write": "t"}) == {"unbounded"}
	_causes("DELETE FROM t", {"write": "t", "where": "any"}) == set()
}

test_functions_and_commands if {
	_causes("SELECT vat(1)", {}) == {"unknown"}
	_causes("SELECT vat(1)", {"functions": ["vat"]}) == set()
	_causes("DROP TABLE t", {"write": "t"}) == {"statement"}
}
