# METADATA
# description: Which tables a statement may read and write, and how many of their rows.
package groundwall.gate.library.sql

import data.groundwall.gate.library.given

_contract := input.tool.contract.sql

# METADATA
# description: The text of the statement.
text := given.argument(_contract.statement)

# METADATA
# description: What the statement can do.
facts := groundwall.sqlite(text) if {
	_contract.dialect == "sqlite"
} else := groundwall.sql(text)

# METADATA
# description: What the statement's own text breaks.
# scope: document
violations contains violation if some violation in given.missing(_contract, ["read", "write"])

violations contains given.violation("unknown", "%s", [problem]) if some problem in facts.unknown

violations contains given.violation("unknown", "the function %s is not known to be free of effects", [name]) if {
	some name in facts.functions
	not name in object.get(_contract, "functions", [])
}

violations contains given.violation("statement", "only queries and changes of rows may run, not a %s", [kind]) if {
	some kind in facts.commands
}

violations contains given.violation("read", "the statement may not read %s", [table]) if {
	_contract.read
	some table in facts.reads
	not _listed(table, array.concat(given.texts(_contract, "read"), _writable))
}

violations contains given.violation("write", "the statement may not write %s", [write.table]) if {
	some write in facts.writes
	not _listed(write.table, _writable)
}

violations contains given.violation("write", "the statement locks rows of %s, which it may not write", [table]) if {
	some table in facts.locks
	not _listed(table, _writable)
}

violations contains undeclared(write.table) if {
	some write in facts.writes
	not may_change(write.table)
}

violations contains given.violation("unbounded", format, [write.operation, write.table]) if {
	some write in facts.writes
	not write.bound in _bounds[object.get(_contract, "where", "range")]
	format := "nothing surely limits the rows of this %s on %s; name them in its WHERE clause, best by their key"
}

# METADATA
# description: Whether a table is one that the contract writes, or among the tool's effects.
# scope: document
may_change(table) if _listed(table, _writable)

may_change(table) if given.declares(concat(":", ["table", table]))

# METADATA
# description: The violation of changing a table that may not change.
undeclared(table) := given.violation("table", "the statement changes %s, which the tool does not declare", [table])

_bounds := {
	"equality": {"equality"},
	"range": {"equality", "range"},
	"any": {"equality", "range", "none"},
}

_writable := given.texts(_contract, "write")

_listed(table, entries) if {
	some entry in entries
	trim_prefix(entry, "public.") == table
}

_listed(table, entries) if {
	some entry in entries
	endswith(entry, ".*")
	startswith(table, trim_suffix(entry, "*"))
}

_listed(table, entries) if {
	"public.*" in entries
	not contains(table, ".")
}
