# METADATA
# description: The values that a contract takes from the call and from the task.
package groundwall.gate.library.given

# METADATA
# description: A violation of a contract. Its cause decides between deny and review.
violation(cause, format, values) := {"cause": cause, "message": sprintf(format, values)}

# METADATA
# description: The value at a dotted path, or null.
field(value, path) := object.get(value, split(path, "."), null) if {
	is_object(value)
} else := null

# METADATA
# description: One of the call's arguments, or null. "files.*.path" is that field of every item of a list.
argument(path) := field(input.arguments, path) if {
	not contains(path, ".*.")
} else := [value |
	[items, below] := split(path, ".*.")
	some item in list(field(input.arguments, items))
	some value in list(field(item, below))
]

# METADATA
# description: A list as it is, nothing for null, and any other value as a list of one.
list(value) := value if {
	is_array(value)
} else := [] if {
	value == null
} else := [value]

# METADATA
# description: |
#   The texts under a key of a contract's section. Each entry is a text,
#   {attribute: NAME} or {argument: NAME}.
texts(section, key) := [text |
	some entry in list(object.get(section, key, null))
	some text in list(_value(entry))
	is_string(text)
	text != ""
]

# METADATA
# description: A violation for each attribute that the keys need and the task lacks.
missing(section, keys) := {violation("attribute", "the contract needs the task's attribute %s, as text", [name]) |
	some key in keys
	some entry in list(object.get(section, key, null))
	name := entry.attribute
	not _usable(entry)
}

_usable(entry) if {
	entry.optional
	_value(entry) == null
}

_usable(entry) if {
	value := _value(entry)
	value != null

	every text in list(value) {
		is_string(text)
		text != ""
	}
}

_value(entry) := entry if {
	is_string(entry)
} else := field(input.task.attributes, entry.attribute) if {
	input.task.attributes
	entry.attribute
} else := argument(entry.argument) if {
	entry.argument
} else := null

# METADATA
# description: Whether the tool's reviewed effects include this one.
declares(effect) if effect in input.tool.effects

# METADATA
# description: Whether an HTTP method only reads. An absent one is GET.
# scope: document
safe_method(null)

safe_method(method) if {
	is_string(method)
	upper(method) in {"GET", "HEAD", "OPTIONS"}
}

# METADATA
# description: The values of the project's grants of one kind, if the contract takes grants.
granted(kind) := [grant.value |
	input.tool.contract.grants
	some grant in input.task.grants
	grant.kind == kind
]
