package groundwall.shared.tagged_test

import data.groundwall.shared.tagged

_call(server, tag, query) := {"tool": {"server": server, "name": "Tool", "tags": [tag]}, "arguments": {"query": query}}

test_search_with_a_secret_is_denied if {
	search := _call("builtin", "search", "AKIAIOSFODNN7EXAMPLE")
	tagged.deny == {"the query holds a password, key or token"} with input as search
}

test_plain_search_passes if {
	count(tagged.deny | tagged.review) == 0 with input as _call("builtin", "search", "python csv newline")
}

test_unbounded_tool_is_reviewed if {
	tagged.review == {"no contract can tell what Tool will do"} with input as _call("builtin", "unbounded", "")
}

test_other_servers_keep_their_tags if {
	count(tagged.review) == 0 with input as _call("shop", "unbounded", "")
}

test_tool_of_a_later_version_is_reviewed if {
	later := {"tool": {"server": "builtin", "tags": ["unpinned"]}, "arguments": {"tool": "Teleport"}}
	some message in tagged.review with input as later
	startswith(message, "Teleport is a built-in tool")
}
