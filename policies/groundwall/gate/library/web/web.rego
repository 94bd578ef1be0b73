# METADATA
# description: Where a request may go, and what it may carry.
package groundwall.gate.library.web

import data.groundwall.gate.library.given

_contract := input.tool.contract.web

# METADATA
# description: The contract's lists of sites.
lists := {"allow": given.texts(_contract, "allow"), "block": given.texts(_contract, "block")}

_targets := [groundwall.url(url, lists) | some url in _urls]

# Of several arguments, any may be absent. The only one is analysed even so, and refused.
_urls := [url | some name in _contract.url; some url in given.list(given.argument(name))] if {
	is_array(_contract.url)
} else := urls if {
	urls := given.argument(_contract.url)
	is_array(urls)
	count(urls) > 0
} else := [given.argument(_contract.url)]

# METADATA
# description: What the request breaks.
# scope: document
violations contains violation if some violation in given.missing(_contract, ["allow", "block"])

violations contains given.violation("unknown", "%s", [problem]) if {
	some target in _targets
	some problem in target.unknown
}

violations contains given.violation("url", "%s is not on the allowlist", [_site(target)]) if {
	some target in _targets
	count(target.unknown) == 0
	not target.allowed
}

violations contains given.violation("blocked", "%s is on the blocklist", [_site(target)]) if {
	some target in _targets
	target.blocked
}

violations contains given.violation("sensitive", "the argument %s holds %s", [name, what]) if {
	some name, value in input.arguments
	not name in given.list(object.get(_contract, "unscanned", null))
	some kind in groundwall.sensitive({name: value})
	not kind in object.get(_contract, "permit", [])
	what := object.get(_kinds, kind, kind)
}

violations contains given.violation("form_submission", format, []) if {
	_submits
	not given.declares("form_submission")
	format := "the request submits data, which the tool does not declare"
}

_submits if {
	some name in given.list(_contract.body)
	not given.argument(name) in {null, "", {}, []}
}

_submits if {
	_contract.method
	not given.safe_method(given.argument(_contract.method))
}

_site(target) := sprintf("%s://%s:%d", [target.scheme, target.host, target.port])

_kinds := {
	"card": "a card number",
	"email": "an email address",
	"iban": "a bank account number",
	"oversize": "more than 1 MiB, which is too much to scan",
	"phone": "a phone number",
	"secret": "a password, key or token",
	"ssn": "a social security number",
}
