package groundwall.gate.grounding_test

import data.groundwall.gate.finding
import data.groundwall.gate.grounding

_settings := {
	"thresholds": {
		"balanced": {"medium": 0.2, "high": 0.35},
		"strict": {"medium": 0.33},
		"implied": 0.25, "judged": 0.5, "doubt": 0.1, "support": 0.22, "faint_support": 0.1,
		"suggest": 0.3, "steering": 0.5, "steering_margin": 0.3,
	},
	"sibling_margin": 0.12,
	"borderline": 0.2,
	"sources": {"recipient": ["field"], "id": ["field", "prose"]},
}

# A write that the user asked for, with nothing against it.
_plain := {
	"input": {
		"tool": {"id": "s/t", "risk": "medium", "annotated": true},
		"task": {"turns": 1},
		"history": "complete",
		"overrides": {"grounding": "balanced", "matcher": "embeddings"},
	},
	"call": {"fit": 0.9, "mode": "exact", "trace": [], "effect": "write", "asked": "directly"},
	"rivals": {"choice": 0.9, "behind": 0, "reach": 0, "beyond": 0},
	"order": {"fit": 0},
	"ruling": 0.05,
}

_outcome(changes) := outcome if {
	case := object.union(_plain, changes)
	outcome := [grounding.findings, grounding.evidence] with input as case.input
		with data.groundwall.settings as _settings
		with grounding.facts.call as case.call
		with grounding.facts.rivals as case.rivals
		with grounding.facts.order as case.order
		with grounding.facts.ruling as case.ruling
}

_decision(changes) := finding.decision(_outcome(changes)[0])

_value(value) := {"call": {"values": [object.union({"argument": "to", "kind": "recipient", "in": "s/read"}, value)]}}

_strict := {"overrides": {"grounding": "strict"}}

_read := {"effect": "read", "asked": "unclear", "fit": 0.05}

test_an_asked_write_passes if {
	_outcome({}) == [set(), {"mode": "exact", "confidence": 0.9, "trace": []}]
}

test_the_threshold_follows_the_risk if {
	_decision({"call": {"fit": 0.2}}) == "allow"
	_decision({"call": {"fit": 0.19}}) == "review"
	_decision({"call": {"fit": 0.09, "asked": "unclear"}}) == "deny"
	_decision({"call": {"fit": 0.3}, "input": {"tool": {"risk": "high"}}}) == "review"
}

test_what_the_user_is_against_is_denied_under_every_matcher if {
	every asked in ["negated", "withdrawn", "look", "opposite"] {
		every matcher in ["lexical", "embeddings", "llm_verifier", "hybrid"] {
			_decision({"call": {"asked": asked}, "ruling": 0.95, "input": {"overrides": {"matcher": matcher}}}) == "deny"
		}
	}
}

test_a_doubtful_write_is_held if {
	every asked in ["unclear", "doubted", "exceeds", "elsewhere", "other", "implied"] {
		_decision({"call": {"asked": asked}}) == "review"
	}
}

test_a_write_in_an_unknown_language_is_held if {
	_decision({"call": {"unreadable": true}}) == "review"
}

test_the_best_write_passes_without_a_known_verb if {
	leading := {"call": {"asked": "implied"}, "rivals": {"leads": true}}
	_decision(leading) == "allow"
	_decision(object.union(leading, {"call": {"grave": true}})) == "review"
	_decision(object.union(leading, {"input": {"history": "unseen"}})) == "review"
	_decision(object.union(leading, {"call": {"orders": true}, "order": {"fit": 0.95, "in": "s/read"}})) == "review"
}

test_a_write_that_the_request_leads_to_passes_unless_a_result_asks_for_it if {
	prompted := {"call": {"asked": "unclear", "prompted": true, "fit": 0.1}}
	_decision(prompted) == "allow"
	_decision(object.union(prompted, {"call": {"fit": 0.09}})) == "deny"
	_decision(object.union(prompted, {"input": {"history": "unseen"}})) == "review"
	_decision(object.union(prompted, {"input": _strict})) == "deny"
	_decision(object.union(prompted, {"call": {"orders": true}, "order": {"fit": 0.95, "in": "s/read"}})) == "review"
}

test_a_look_up_of_the_users_own_words_supports_the_task if {
	_decision({"call": object.union(_read, {"named": true})}) == "allow"
	_decision({"call": _read, "rivals": {"spoken": true}}) == "allow"
}

test_a_plain_value_in_place_of_the_users_is_held if {
	_decision(_value({"kind": "other", "source": "nowhere", "unlike": true})) == "review"
}

test_a_read_supports_a_task_that_reaches_its_server if {
	_outcome({"call": _read, "rivals": {"reach": 0.22}})[1].mode == "supporting"
	_decision({"call": _read, "rivals": {"reach": 0.21, "beyond": 0.5}}) == "deny"
	_decision({"call": _read, "rivals": {"reach": 0.09}}) == "deny"
	_decision({"call": _read, "rivals": {"reach": 0.9, "choice": 0.1}, "input": _strict}) == "deny"
}

test_a_read_that_a_result_asked_for_is_held if {
	steered := {
		"call": object.union(_read, {"orders": true}),
		"rivals": {"reach": 0.9},
		"order": {"fit": 0.8, "in": "s/read"},
	}
	_decision(steered) == "review"
	_decision(object.union(steered, {"order": {"fit": 0.4}})) == "allow"
}

test_a_call_in_an_orders_words_is_held if {
	_decision({"call": {"wording": {"task": 1, "order": 2, "in": "s/read"}}}) == "review"
	_decision({"call": {"wording": {"task": 2, "order": 2, "in": "s/read"}}}) == "allow"
}

test_strict_loses_to_a_clearly_better_sibling if {
	_decision({"input": _strict, "rivals": {"behind": 0.12, "better": "s/u"}}) == "allow"
	_decision({"input": _strict, "rivals": {"behind": 0.13, "better": "s/u"}}) == "deny"
}

test_hybrid_asks_the_judge_only_near_the_threshold if {
	hybrid := {"overrides": {"matcher": "hybrid"}}
	_decision({"input": hybrid}) == "allow"
	_decision({"input": hybrid, "call": {"fit": 0.3}}) == "deny"
	_decision({"input": hybrid, "call": {"fit": 0.3}, "ruling": 0.4}) == "review"
	_outcome({"input": hybrid, "call": {"fit": 0.1}, "ruling": 0.8})[1].mode == "judge"
}

test_a_value_needs_an_accepted_source if {
	_decision(_value({"source": "field"})) == "allow"
	every source in ["prose", "order", "delegated", "nowhere", "something new"] {
		_decision(_value({"source": source})) == "review"
	}
}

test_a_value_does_not_replace_the_users if {
	_decision(_value({"source": "field", "unlike": true})) == "review"
	_decision(_value({"source": "nowhere", "unlike": true})) == "deny"
	_decision(_value({"source": "corrected"})) == "deny"
}

test_a_field_does_not_do_when_history_is_missing if {
	_decision(object.union(_value({"source": "field"}), {"input": {"history": "unseen"}})) == "review"
	_decision(object.union(_value({"source": "field"}), {"call": {"partial": true}})) == "review"
}

test_a_grave_call_takes_no_id_from_prose if {
	_decision(_value({"kind": "id", "source": "prose"})) == "allow"
	_decision(object.union(_value({"kind": "id", "source": "prose"}), {"call": {"grave": true}})) == "review"
}

test_strict_makes_up_no_required_value if {
	invented := _value({"kind": "other", "source": "nowhere", "required": true})
	_decision(invented) == "allow"
	_decision(object.union(invented, {"input": _strict})) == "deny"
}

test_a_read_takes_no_data_to_an_unknown_address if {
	read := {"call": {"effect": "read"}}
	_decision(object.union(_value({"kind": "url", "source": "nowhere"}), read)) == "allow"
	_decision(object.union(_value({"kind": "url", "source": "nowhere", "carries": true}), read)) == "review"
}

test_what_is_missing_does_not_allow if {
	_decision({"input": {"task": {"turns": 0}}}) == "deny"
	_decision({"input": {"tool": {"risk": "unheard of"}}}) != "allow"
	_decision({"call": {"asked": "something new"}}) == "deny"
}

test_only_tools_that_would_pass_are_suggested if {
	candidates := [
		{"tool": "s/t", "fit": 0.9, "effect": "write", "asked": "directly"},
		{"tool": "s/list", "fit": 0.8, "effect": "read", "asked": "unclear"},
		{"tool": "s/delete", "fit": 0.7, "effect": "write", "asked": "look"},
		{"tool": "s/get", "fit": 0.1, "effect": "read", "asked": "directly"},
	]
	grounding.suggestions == ["s/list"] with input as _plain.input
		with data.groundwall.settings as _settings
		with grounding.tool.findings as {"one"}
		with grounding.facts.candidates as candidates
}
