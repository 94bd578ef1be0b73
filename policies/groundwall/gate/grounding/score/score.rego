# METADATA
# description: |
#   One score for all that no rule settles: logistic regressions over the
#   facts. Their weights are data, none is negative, and "groundwall fit" writes them.
package groundwall.gate.grounding.score

import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.rules
import data.groundwall.gate.setting

# METADATA
# description: The probability that the call is warranted.
confidence := _probability(_weights.read) if {
	not facts.strict
	facts.reads
} else := _write if {
	not facts.strict
} else := min([_probability(_weights.choice), _write]) if {
	facts.call.effect == "write"
	input.arguments
} else := max([_probability(_weights.choice), _probability(_weights.read)]) if {
	facts.reads
	facts.call.for.named > 0
} else := _probability(_weights.choice)

# METADATA
# description: What each fact adds to the log odds.
terms := _terms(_weights.choice) if {
	facts.strict
} else := _terms(_weights.read) if {
	facts.reads
} else := object.union(_terms(_weights.action), _terms(_weights.values))

# A write needs the right action and the right values: neither makes up for the other.
_write := round((_probability(_weights.action) * _probability(_weights.values)) * 10000) / 10000

_weights := data.groundwall.settings.weights.embeddings if {
	setting.matcher in {"embeddings", "hybrid"}
} else := data.groundwall.settings.weights.lexical

_probability(weights) := groundwall.logistic(weights.bias + sum([term | some term in _terms(weights)]))

_terms(weights) := {name: term |
	some name, weight in weights
	not name == input.overrides.without
	fact := _fact(name)
	fact != 0
	term := weight * fact
}

_fact(name) := fact if {
	fact := facts.call.for[name]
} else := 0 - facts.call.against[name] if {
	name != "rule"
} else := -1 if {
	name == "rule"
	count(rules.firm) + count(rules.open) > 0
}
