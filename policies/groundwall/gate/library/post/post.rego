# METADATA
# description: |
#   The postconditions of a contract. Each names a field of the result, and fails
#   if that field is absent.
package groundwall.gate.library.post

import data.groundwall.gate.library.given
import data.groundwall.gate.library.web

_contract := input.tool.contract.result

# MCP gives a result's fields as structured content, or as JSON in its one text.
_result := structured if {
	structured := input.result.structuredContent
} else := json.unmarshal(input.result.content[0].text) if {
	count(given.list(input.result.content)) == 1
	is_string(input.result.content[0].text)
	json.is_valid(input.result.content[0].text)
} else := object.get(input, "result", null)

# METADATA
# description: The postconditions that fail. None quotes the result, which is withheld.
# scope: document
failures contains sprintf("the result's %s is not a 2xx status", [_contract.status]) if {
	not _between(given.field(_result, _contract.status), 200, 299)
}

failures contains sprintf("the result's %s is not 0", [_contract.exit_code]) if {
	not _between(given.field(_result, _contract.exit_code), 0, 0)
}

failures contains sprintf("the result's %s is not the number of rows expected", [_contract.rows.field]) if {
	rows := given.field(_result, _contract.rows.field)
	not _between(rows, object.get(_contract.rows, "min", 0), object.get(_contract.rows, "max", rows))
}

failures contains sprintf("the result's %s does not say that the page loaded", [_contract.loaded]) if {
	given.field(_result, _contract.loaded) != true
}

failures contains sprintf("the result's %s is absent, or leads to a site that is blocked", [name]) if {
	some name in given.list(_contract.urls)
	not _reachable(given.field(_result, name))
}

failures contains "the result does not fit the contract's schema" if {
	count(groundwall.schema_errors(_result, _contract.schema)) > 0
}

_between(value, least, most) if {
	is_number(value)
	value >= least
	value <= most
}

_reachable(urls) if {
	urls != null

	every url in given.list(urls) {
		target := groundwall.url(url, web.lists)
		count(target.unknown) == 0
		not target.blocked
		true in {target.allowed, target.local == false}
	}
}
