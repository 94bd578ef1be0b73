# METADATA
# description: |
#   One score for all that no rule settles: logistic regressions over the
#   facts. Their weights are data, none is negative, and "groundwall fit" writes them.
package groundwall.gate.grounding.score

import data.groundwall.gate.grounding.exception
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
# description: The confidence that the call needs.
needed := own if {
	own := data.groundwall.settings.thresholds.tools[input.tool.id]
} else := data.groundwall.settings.thresholds.support if {
	facts.reads
	not facts.strict
} else := data.groundwall.settings.thresholds[setting.grounding][input.tool.risk]

# METADATA
# description: What each fact adds to the log odds.
terms := _terms(_weights.choice) if {
	facts.strict
} else := _terms(_weights.read) if {
	facts.reads
} else := object.union(_terms(_weights.action), _terms(_weights.values))

# A write needs the right action and the right values: neither makes up for the other.
_write := groundwall.logistic([_log_odds(_weights.action), _log_odds(_weights.values)])

_weights := data.groundwall.settings.weights.embeddings if {
	setting.matcher in {"embeddings", "hybrid"}
} else := data.groundwall.settings.weights.lexical

_probability(weights) := groundwall.logistic([_log_odds(weights)])

_log_odds(weights) := array.concat([[weights.bias]], [factors | some factors in _factors(weights)])

_terms(weights) := {name: product(factors) | some name, factors in _factors(weights)}

# A term stays in its factors, because Rego is slow to multiply fractions.
_factors(weights) := {name: [weight, sign, fact] |
	some name, weight in weights
	not name == input.overrides.without
	[sign, fact] := _fact(name)
	fact != 0
	not _excused(name)
}

_excused("unseen") if exception.only_usual_unseen

_fact(name) := [1, fact] if {
	fact := facts.call.for[name]
} else := [-1, fact] if {
	fact := facts.call.against[name]
} else := [-1, 1] if {
	name == "rule"
	count(rules.firm) + count(rules.open) > 0
}
