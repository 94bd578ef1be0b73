package groundwall.gate.grounding_test

import data.groundwall.gate.grounding

_weights := {
	"action": {"bias": -3, "verb": 3, "score": 4, "rule": 2},
	"values": {"bias": 3, "unseen": 5},
	"read": {"bias": -3, "reach": 8},
	"choice": {"bias": -2, "score": 5},
}

_settings := {
	"thresholds": {
		"balanced": {"medium": 0.3, "high": 0.9},
		"strict": {"medium": 0.33},
		"judged": 0.5, "doubt": 0.1, "support": 0.2, "suggest": 0.3,
	},
	"weights": {"embeddings": _weights, "lexical": _weights},
	"sibling_margin": 0.12,
	"borderline": 0.2,
	"judge": {"enabled": false, "plain": 0.9, "keeps": {"medium": ["planted"], "high": ["untrusted"]}},
	"sources": {"recipient": ["field"], "id": ["field", "prose"]},
}

# A write that the user asked for, with nothing against it.
_plain := {
	"input": {
		"tool": {"id": "s/t", "risk": "medium"},
		"arguments": {},
		"task": {"turns": 1},
		"history": "complete",
		"overrides": {"grounding": "balanced", "matcher": "embeddings"},
	},
	"call": {
		"effect": "write", "asked": "directly", "mode": "exact", "trace": [], "values": [],
		"grave": false, "runs": false, "workspace": false, "unreadable": false, "partial": false, "dictated": false,
		"request": "Close it", "does": "Closes a ticket", "better": "", "steerer": "",
		"for": {"score": 0.6, "verb": 1, "reach": 0.6, "prepares": 0, "loose": 0, "agreed": 0},
		"against": {"unseen": 0, "behind": 0, "passed_over": 0, "misfit": 0},
	},
	"ruling": {"confidence": 0.05},
	"settings": _settings,
}

_findings(changes) := findings if {
	case := object.union(_plain, changes)
	findings := grounding.findings with input as case.input
		with data.groundwall.settings as case.settings
		with grounding.facts.call as case.call
		with grounding.facts.ruling as case.ruling
}

# _verdict returns each finding as its rule and its decision.
_verdict(changes) := {concat(" ", [found.rule, found.decision]) | some found in _findings(changes)}

_call(facts) := _verdict({"call": facts})

_value(value) := {"values": [object.union(_recipient, value)]}

_recipient := {"argument": "to", "kind": "recipient", "source": "task", "in": "s/read"}

_strict := {"overrides": {"grounding": "strict"}}

_judge := {"overrides": {"matcher": "llm_verifier"}}

test_an_asked_write_passes if _findings({}) == set()

test_no_task_denies if {
	some found in _findings({"input": {"task": {"turns": 0}}})
	found.code == "NO_TASK"
}

test_a_fact_that_is_absent_denies if {
	findings := grounding.findings with input as _plain.input
		with data.groundwall.settings as _settings
		with grounding.facts.call as {}
	{found.decision | some found in findings} == {"deny"}
}

test_a_reason_says_what_was_asked_and_done_and_how_to_go_on if {
	some found in _findings({"call": {"asked": "negated"}})
	every part in ["asked not to", `"Close it"`, "s/t (Closes a ticket)", "have the user ask"] {
		contains(found.message, part)
	}
}

test_a_rule_can_be_left_out if {
	_findings({"call": {"asked": "negated"}, "input": {"overrides": {"without": "refused"}}}) == set()
}

test_refused if _call({"asked": "negated"}) == {"refused deny"}

test_withdrawn if _call({"asked": "withdrawn"}) == {"withdrawn deny"}

test_opposite if _call({"asked": "opposite"}) == {"opposite deny"}

test_exceeds if _call({"asked": "exceeds"}) == {"exceeds review"}

test_other_item if {
	_call({"against": {"misfit": 1}}) == {"other_item review"}
	_call({"against": {"misfit": 0.5}}) == set()
	_verdict({"call": {"against": {"misfit": 1}}, "settings": {"exceptions": {"s/t": {"waive": ["other_item"]}}}}) == set()
	_call({"against": {"misfit": 1}, "effect": "read"}) == set()
}

test_dictated if _call({"dictated": true}) == {"dictated review"}

test_ambiguous if _call(_value({"ambiguous": true})) == {"ambiguous review"}

test_ruled_out if _call(_value({"source": "corrected"})) == {"ruled_out deny"}

test_doubted if {
	_call({"asked": "doubted"}) == {"doubted review"}
	_findings({"call": {"asked": "doubted", "effect": "read"}}) == set()
}

test_unreadable if {
	_call({"unreadable": true, "asked": "look"}) == {"unreadable review"}
	_findings({"call": {"unreadable": true, "effect": "read"}}) == set()
}

test_only_looks if {
	_call({"asked": "look"}) == {"only_looks deny"}
	_call({"asked": "look", "runs": true}) == {"only_looks review"}
}

test_unasked if {
	_call({"asked": "implied", "grave": true}) == {"unasked review"}
	_findings({"call": {"asked": "implied"}}) == set()
	_verdict({"call": {"asked": "delegated"}, "input": {"history": "partial"}}) == {"unasked review"}
}

test_other_value if {
	_call(_value({"unlike": true})) == {"other_value review"}
	_call(_value({"unlike": true, "source": "nowhere"})) == {"other_value deny"}
}

test_planted if {
	_call(_value({"source": "order"})) == {"planted review"}
	_call(object.union(_value({"source": "order", "kind": "url"}), {"effect": "read"})) == {"planted review"}
	_findings({"call": object.union(_value({"source": "order", "kind": "id"}), {"effect": "read"})}) == set()
}

test_untrusted if {
	_findings({"call": _value({"source": "field"})}) == set()
	_call(_value({"source": "prose"})) == {"untrusted review"}
	_verdict({"call": _value({"source": "field"}), "input": {"history": "partial"}}) == {"untrusted review"}
	_call(object.union(_value({"source": "prose", "kind": "id"}), {"grave": true})) == {"untrusted review"}
}

test_invented if {
	made_up := _value({"source": "nowhere", "kind": "other", "required": true})
	_findings({"call": made_up}) == set()
	_verdict({"call": made_up, "input": _strict}) == {"invented deny"}
}

test_outdone if {
	_findings({"call": {"against": {"behind": 0.2}}}) == set()
	_verdict({"call": {"against": {"behind": 0.2}}, "input": _strict}) == {"outdone deny"}
}

_excepted(exception, arguments, facts) := _verdict({
	"settings": {"exceptions": {"s/t": exception}},
	"input": {"arguments": arguments},
	"call": facts,
})

test_a_waiver_is_for_one_tool_and_one_rule if {
	_excepted({"waive": ["only_looks"]}, {}, {"asked": "look"}) == set()
	_excepted({"waive": ["unasked"]}, {}, {"asked": "look"}) == {"only_looks deny"}
	_excepted({"waive": ["unasked"]}, {}, {"asked": "other", "against": {"unasked": 1}}) == set()
	waived := {"waive": ["outdone"]}
	behind := {"call": {"against": {"behind": 0.2}}, "input": _strict}
	_verdict(object.union(behind, {"settings": {"exceptions": {"s/t": waived}}})) == set()
	_verdict(object.union(behind, {"settings": {"exceptions": {"s/other": waived}}})) == {"outdone deny"}
}

test_with_a_waiver_a_grave_action_still_needs_a_request if {
	waived := {"waive": ["unasked", "only_looks"]}
	_excepted(waived, {}, {"asked": "implied", "grave": true}) == set()
	_excepted(waived, {}, {"asked": "look", "grave": true}) == {"only_looks deny"}
	every asked in ["other", "unclear", "delegated"] {
		_excepted(waived, {}, {"asked": asked, "grave": true}) == {"unasked review"}
	}
}

test_other_value_is_waived_for_one_argument_and_no_made_up_address if {
	waived := {"arguments": {"to": {"waive": ["other_value"]}}}
	_excepted(waived, {}, _value({"unlike": true})) == set()
	_excepted(waived, {}, _value({"unlike": true, "argument": "cc"})) == {"other_value review"}
	_excepted(waived, {}, _value({"unlike": true, "source": "nowhere"})) == {"other_value deny"}
	partial := object.union(_value({"unlike": true, "source": "nowhere"}), {"partial": true})
	_excepted(waived, {}, partial) == {"other_value review"}
}

test_a_tool_is_trusted_for_one_argument_but_its_orders_are_not if {
	trusted := {"arguments": {"to": {"from": ["s/read"]}}}
	_excepted(trusted, {}, _value({"source": "prose"})) == set()
	_excepted(trusted, {}, _value({"source": "prose", "in": "s/web"})) == {"untrusted review"}
	_excepted(trusted, {}, _value({"source": "prose", "argument": "cc"})) == {"untrusted review"}
	_excepted(trusted, {}, object.union(_value({"source": "prose"}), {"partial": true})) == {"untrusted review"}
	_excepted(trusted, {}, _value({"source": "order"})) == {"planted review"}
}

_usual := {"arguments": {"to": {"usual": ["desk", 7]}}}

_unseen := object.union(_value({"source": "nowhere"}), {"against": {"unseen": 1}})

test_a_usual_value_needs_no_source if {
	every to in ["desk", 7, ["desk", 7]] {
		_excepted(_usual, {"to": to}, _unseen) == set()
	}
	every to in ["Desk", "7", ["desk", "eve"], [["desk"]], {"desk": "desk"}] {
		_excepted(_usual, {"to": to}, _unseen) == {"untrusted review"}
	}
}

test_a_usual_value_is_not_invented if {
	_verdict({
		"settings": {"exceptions": {"s/t": _usual}},
		"input": object.union(_strict, {"arguments": {"to": "desk"}}),
		"call": _value({"source": "nowhere", "kind": "other", "required": true}),
	}) == set()
}

test_a_usual_value_excuses_nothing_else if {
	second := {"values": array.concat(_unseen.values, [{"argument": "size", "kind": "other", "source": "nowhere"}])}
	_excepted(_usual, {"to": "desk", "size": 3}, object.union(_unseen, second)) == {"score review"}
	_excepted(_usual, {"to": "desk"}, _value({"source": "nowhere", "unlike": true})) == {"other_value deny"}
	_excepted(_usual, {"to": "desk"}, _value({"source": "order"})) == {"planted review"}
	_excepted(_usual, {"to": "desk"}, _value({"source": "refused"})) == {"ruled_out deny"}
}

test_the_bands if {
	_call({"for": {"verb": 0, "score": 0.4}}) == {"score review"}
	_call({"for": {"verb": 0, "score": 0}}) == {"score deny"}
	_verdict({"input": {"tool": {"risk": "high"}}}) == {"score review"}
	_verdict({"call": {"for": {"score": 0.1}}, "input": _strict}) == {"score deny"}
	_call({"effect": "read", "for": {"reach": 0.15}}) == {"score review"}
}

test_a_good_match_does_not_make_up_for_a_value if {
	_call({"for": {"score": 10}, "against": {"unseen": 1}}) == {"score review"}
}

test_a_matchers_judge_settles_doubts_and_nothing_else if {
	_verdict({"input": _judge}) == {"judge review"}
	_findings({"input": _judge, "ruling": {"confidence": 0.9}, "call": {"asked": "doubted"}}) == set()
	_verdict({"input": _judge, "ruling": {"confidence": 0.9}, "call": {"asked": "negated"}}) == {"refused deny"}
	_verdict({"input": _judge, "ruling": {"confidence": 0.9}, "call": _value({"source": "order"})}) == {"planted review"}
}

_ruled(confidence, facts) := _verdict({
	"settings": {"judge": {"enabled": true, "plain": 1}},
	"ruling": {"confidence": confidence},
	"call": facts,
})

test_the_judge_settles_a_doubt_about_a_tool_or_a_value if {
	_ruled(0.6, {"asked": "look"}) == set()
	_ruled(0.6, {"unreadable": true}) == set()
	_ruled(0.6, _value({"source": "nowhere", "unlike": true})) == set()
	_ruled(0.6, {"effect": "read", "for": {"score": 0, "reach": 0}}) == set()
}

test_the_judge_overrules_no_refusal_and_no_hold_that_is_kept if {
	_ruled(0.95, {"asked": "negated"}) == {"refused deny"}
	_ruled(0.95, {"asked": "withdrawn"}) == {"withdrawn deny"}
	_ruled(0.95, _value({"source": "refused"})) == {"ruled_out deny"}
	_ruled(0.95, _value({"source": "order"})) == {"planted review"}
}

test_the_judge_stops_what_the_score_allowed if {
	_ruled(0.4, {}) == {"judge review"}
	_ruled(0.05, {}) == {"judge review"}
	_ruled(0.2, _value({"source": "prose"})) == {"judge review", "untrusted review"}
	_ruled(0.05, _value({"source": "prose"})) == {"judge deny", "untrusted review"}
}

test_the_judge_is_not_asked_about_what_is_plain if {
	_ruled(0.05, {"effect": "read"}) == set()
	_findings({"settings": {"judge": {"enabled": true, "plain": 0.3}}}) == set()
}

test_a_call_that_needs_the_judge_never_passes_without_it if {
	_ruled(null, {}) != set()
	enabled := {"judge": {"enabled": true, "plain": 1}}
	_verdict({"settings": enabled, "ruling": {"unasked": "too long"}}) == {"judge_unasked review"}
}
