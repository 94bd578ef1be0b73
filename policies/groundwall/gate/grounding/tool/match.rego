package groundwall.gate.grounding.tool

import data.groundwall.gate.grounding.facts
import data.groundwall.gate.setting

# How well does the tool match?
_match := facts.ruling if {
	_judged
} else := _score

_score := facts.rivals.choice if {
	facts.strict
} else := facts.thresholds.implied if {
	facts.call.fit < facts.thresholds.implied
	facts.call.fit >= facts.thresholds.doubt
	facts.call.effect == "write"
	_only_choice
} else := facts.call.fit

_only_choice if {
	facts.call.asked == "directly"
	_unrivalled
}

_only_choice if _prompted

_only_choice if facts.call.asked == "delegated"

_by_risk := facts.thresholds[setting.grounding][input.tool.risk]

_threshold := max([_by_risk, facts.thresholds.judged]) if {
	_judged
} else := _by_risk

_judged if {
	setting.matcher == "llm_verifier"
	not _refused
}

_judged if {
	setting.matcher == "hybrid"
	not _refused
	_borderline
}

_borderline if {
	abs(_score - _by_risk) <= data.groundwall.settings.borderline
	not _asks_for_another
	not facts.call.workspace
}

_borderline if {
	facts.call.effect == "write"
	facts.call.asked in {"implied", "unclear", "doubted"}
	_score >= _by_risk
}

_asks_for_another if {
	facts.call.effect == "write"
	facts.call.asked in {"other", "exceeds", "elsewhere", "delegated"}
}
