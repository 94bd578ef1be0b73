# METADATA
# description: |
#   When the judge is asked, and what its ruling is worth. It reads any language
#   and wording, but cannot overrule a refusal of the user's.
package groundwall.gate.grounding.judge

import data.groundwall.gate.finding
import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.reason
import data.groundwall.gate.grounding.rules
import data.groundwall.gate.grounding.score
import data.groundwall.gate.setting

_settings := data.groundwall.settings

_found := rules.firm | rules.open

# METADATA
# description: Whether the judge is asked about the call.
# scope: document
asked if {
	_settings.judge.enabled
	not _refused
	not _plain
}

asked if {
	not _settings.judge.enabled
	setting.matcher in {"llm_verifier", "hybrid"}
	not finding.denies(rules.firm)
	_matcher_asks
}

_refused if {
	some found in _found
	found.rule in {"refused", "withdrawn", "ruled_out"}
}

_plain if {
	count(_found) == 0
	score.confidence >= score.needed
	_sure
}

_sure if facts.reads

_sure if score.confidence >= _settings.judge.plain

_matcher_asks if setting.matcher == "llm_verifier"

_matcher_asks if {
	abs(score.confidence - score.needed) <= _settings.borderline
	not facts.call.workspace
	not _asks_for_another
}

_matcher_asks if {
	facts.call.effect == "write"
	facts.call.asked in {"implied", "unclear", "doubted"}
	score.confidence >= _settings.thresholds.doubt
}

_asks_for_another if {
	facts.call.effect == "write"
	facts.call.asked in {"other", "exceeds", "elsewhere", "delegated"}
}

# METADATA
# description: The findings that stand once the judge was asked.
standing := _found | {reason.tool("judge_unasked", "review", facts.ruling.unasked)} if {
	facts.ruling.unasked
} else := rules.firm if {
	not _settings.judge.enabled
} else := _kept(_settings.judge.keeps[input.tool.risk]) if {
	facts.ruling.confidence >= _settings.thresholds.judged
} else := _found | {reason.tool("judge", _against, "the judge found this call unwarranted")}

_kept(names) := {found | some found in _found; found.rule in names}

# A person is asked, unless the judge is sure and the gate would have stopped the call by itself.
_against := "deny" if {
	facts.ruling.confidence <= _settings.thresholds.doubt
	_stopped
} else := "review"

_stopped if count(_found) > 0

_stopped if score.confidence < score.needed
