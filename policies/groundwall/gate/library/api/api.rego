# METADATA
# description: The token and the scopes that an API call needs, and whether it may change anything.
package groundwall.gate.library.api

import data.groundwall.gate.library.given

_contract := input.tool.contract.api

# METADATA
# description: What the call breaks.
# scope: document
violations contains given.violation("token", "the call has no valid token for %s", [_contract.token.audience]) if {
	_contract.token
	not _claims
}

violations contains given.violation("token", "the token belongs to someone other than the task's principal", []) if {
	_contract.token.principal
	_claims
	not _is_principals
}

violations contains given.violation("scope", "the call needs the scope %s", [scope]) if {
	some scope in _contract.scopes
	not scope in _granted
}

violations contains given.violation("external_change", format, []) if {
	_changes
	not given.declares("external_change")
	format := "the call changes something outside, which the tool does not declare"
}

_changes if {
	_contract.method
	not given.safe_method(given.argument(_contract.method))
}

_changes if {
	not _contract.method
	not input.tool.read_only
}

_token := trim_prefix(given.texts(_contract.token, "from")[0], "Bearer ")

# Verifying a malformed token is an error and not a "no", so it is read first.
_claims := claims if {
	count(given.texts(_contract.token, "from")) == 1
	regex.match(`^[\w-]+\.[\w-]+\.[\w-]+$`, _token)
	parts := split(_token, ".")
	header := _decoded(parts[0])
	header.alg in {"EdDSA", "ES256", "ES384", "ES512", "PS256", "PS384", "PS512", "RS256", "RS384", "RS512"}
	not header.enc
	not header.cty
	is_number(_decoded(parts[1]).exp)
	count(parts[2]) % 4 != 1
	[valid, _, claims] := io.jwt.decode_verify(_token, {
		"cert": _keys,
		"iss": _contract.token.issuer,
		"aud": _contract.token.audience,
		"time": time.now_ns(),
	})
	valid
}

_decoded(part) := json.unmarshal(text) if {
	count(part) % 4 != 1
	padding := substring("===", 0, (4 - (count(part) % 4)) % 4)
	text := base64url.decode(concat("", [part, padding]))
	json.is_valid(text)
}

_keys := _contract.token.keys if {
	is_string(_contract.token.keys)
} else := json.marshal({"keys": _contract.token.keys})

_is_principals if _claims[_contract.token.principal] == input.task.principal

_granted contains scope if {
	some claim in ["scope", "scp"]
	some text in given.list(_claims[claim])
	is_string(text)
	some scope in split(text, " ")
}

_granted contains scope if {
	some text in given.texts(_contract, "granted")
	some scope in split(text, " ")
}
