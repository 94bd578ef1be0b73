package groundwall.gate.library.post_test

import data.groundwall.gate.library.post

_holds(contract, result) if {
	tool := {"contract": {"result": contract, "web": {"allow": "example.com", "block": "bad.test"}}}

	count(post.failures) == 0 with input as {"tool": tool, "result": result}
}

test_a_field_must_be_there_and_of_its_type if {
	every contract in [{"status": "f"}, {"exit_code": "f"}, {"rows": {"field": "f"}}, {"loaded": "f"}, {"urls": "f"}] {
		every result in [null, "text", [], {}, {"f": null}, {"f": false}, {"f": "200"}, {"f": -1}] {
			not _holds(contract, result)
		}
	}
}

test_the_edges_of_2xx if {
	{status | some status in [199, 200, 299, 300]; _holds({"status": "a.b"}, {"a": {"b": status}})} == {200, 299}
}

test_the_edges_of_a_row_count if {
	{rows | some rows in [0, 1, 2, 3]; _holds({"rows": {"field": "n", "min": 1, "max": 2}}, {"n": rows})} == {1, 2}
}

test_mcp_results_are_opened if {
	_holds({"exit_code": "code"}, {"structuredContent": {"code": 0}, "content": []})
	_holds({"exit_code": "code"}, {"content": [{"type": "text", "text": `{"code": 0}`}]})
	not _holds({"exit_code": "code"}, {"content": [{"type": "text", "text": "code 0"}]})
}

test_redirects if {
	_holds({"urls": "hops"}, {"hops": ["https://example.com", "https://other.test"]})
	not _holds({"urls": "hops"}, {"hops": ["https://bad.test/x", "https://example.com"]})
	not _holds({"urls": "hops"}, {"hops": ["http://localhost"]})
}
