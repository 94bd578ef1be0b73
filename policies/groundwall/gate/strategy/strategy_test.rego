package groundwall.gate.strategy_test

import data.groundwall.gate.strategy

test_only_schema_and_semantic_leave_stages_out if {
	every name, stages in {"schema": 0, "semantic": 2, "formal": 3, "combined": 3, "none": 3} {
		count(strategy.runs) == stages with input as {"overrides": {"strategy": name}}
	}
}

test_combined_is_thorough_at_high_or_unknown_risk if {
	every risk, thorough in {"low": false, "medium": false, "high": true, "": true} {
		strategy.thorough == thorough with input as {"overrides": {"strategy": "combined"}, "tool": {"risk": risk}}
	}
}
