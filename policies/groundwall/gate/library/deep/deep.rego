# METADATA
# description: |
#   The costly checks of a statement: first the proof of its tables' rules, then a
#   dry run. A verifier that cannot answer refuses.
package groundwall.gate.library.deep

import data.groundwall.gate.library.given
import data.groundwall.gate.library.sql
import data.groundwall.gate.strategy

_contract := input.tool.contract.sql

# METADATA
# description: What the solver or the database finds wrong.
# scope: document
violations contains given.violation("invariant", format, [_proof.reason, example]) if {
	_proof.result == "refuted"
	format := "it is not certain that the statement %s; for example, %s"
	example := object.get(_proof, "counterexample", "any row")
}

violations contains given.violation("unproved", "the statement could not be proved: %s", [_proof.reason]) if {
	_proof.result == "unknown"
}

violations contains given.violation("unavailable", "%s", [_proof.reason]) if _proof.result == "unavailable"

violations contains given.violation("unknown", "the statement was not tried on the database", []) if {
	_wants_trial
	not _harmless
}

violations contains given.violation("unavailable", "the dry run could not be made: %s", [_trial.reason]) if {
	_trial.result == "unavailable"
}

violations contains given.violation("constraint", "the database refuses the statement: %s", [_trial.reason]) if {
	_trial.result == "rejected"
}

violations contains given.violation("constraint", "the statement leaves orphans in %s", [column]) if {
	some column in _trial.orphans
}

violations contains sql.undeclared(table) if {
	some table, _ in _trial.rows
	not sql.may_change(table)
}

violations contains given.violation("rows", "the statement changes %d rows, and may change at most %d", values) if {
	_rows > _contract.rows.max
	values := [_rows, _contract.rows.max]
}

violations contains given.violation("rows", "the statement changes %d rows, and must change at least %d", values) if {
	_rows < _contract.rows.min
	values := [_rows, _contract.rows.min]
}

default _parameters := []

_parameters := given.list(given.argument(_contract.parameters)) if _contract.parameters

default _proof := {"result": "proved"}

_proof := groundwall.prove({
	"sql": sql.text,
	"parameters": _parameters,
	"tables": _contract.tables,
	"task": object.get(input, ["task", "attributes"], {}),
	"thorough": strategy.thorough,
}) if {
	_has_rules
}

_has_rules if {
	some table in _contract.tables
	count(object.keys(table) & {"scope", "invariants"}) > 0
}

_trial := groundwall.dry_run(_contract.database, request) if {
	_wants_trial
	_harmless
	request := {"sql": sql.text, "parameters": _parameters, "references": _references}
}

_rows := sum([rows | some table, rows in _trial.rows; table in targets]) if {
	_trial.result == "done"
	count(sql.facts.writes) > 0
	targets := {write.table | some write in sql.facts.writes}
}

_wants_trial if {
	_contract.database
	_may_write
	_proof.result == "proved"
	not _simple
}

_may_write if count(sql.facts.writes) > 0

# A query can write too, through a view or an operator that calls a function.
_may_write if strategy.exhaustive

# Counting orphans reads a whole table, twice.
_references := {from: to |
	some from, to in _contract.references
	some write in sql.facts.writes
	_may_orphan(write, from, to)
} if {
	not strategy.thorough
} else := object.get(_contract, "references", {})

_may_orphan(write, _, _) if write.operation == "delete"

_may_orphan(write, from, _) if startswith(from, concat("", [write.table, "."]))

_may_orphan(write, _, to) if {
	some column in write.sets
	endswith(to, concat("", [".", column]))
}

# A statement on its way to review may do what a rollback does not undo.
_harmless if {
	every violation in sql.violations {
		violation.cause == "unbounded"
	}
}

# A dry run has little to show of one write whose rows can be counted from its
# text, on columns that the contract knows to be tied to no other table.
_simple if {
	not strategy.thorough
	object.get(_contract, ["rows", "min"], 0) == 0
	count(sql.facts.writes) == 1
	write := sql.facts.writes[0]
	_stands_alone(write, _contract.tables[write.table].columns)
}

_stands_alone(write, columns) if {
	write.operation == "update"

	some key in write.pinned
	contains(lower(columns[key]), "primary key")

	every column in write.sets {
		definition := lower(columns[column])
		not regex.match(`primary|unique|references|check|generated`, definition)
		not concat(".", [write.table, column]) in _referring
	}
}

_stands_alone(write, columns) if {
	write.operation == "insert"
	write.rows > 0
	write.rows <= object.get(_contract, ["rows", "max"], write.rows)

	every definition in columns {
		not regex.match(`references|check`, lower(definition))
	}

	every end in _referring {
		not startswith(end, concat("", [write.table, "."]))
	}
}

_referring contains end if {
	some from, to in _contract.references
	some end in [from, to]
}
