package groundwall.gate.grounding.tool

import data.groundwall.gate.grounding.facts

_message := concat(input.tool.id, _cause)

# Each is the words before and after the tool's id.
_cause := ["the request is in a language that the word lists cannot read, so a person must confirm ", ""] if {
	facts.call.unreadable
	not _refused
} else := ["", concat("", [" fits the user's words less well than ", facts.rivals.better])] if {
	_wanted
	facts.strict
} else := ["nothing in the user's request calls for ", ""] if {
	_wanted
} else := _causes[facts.call.asked]

_causes := {
	"negated": ["the user asked not to do what ", " does"],
	"withdrawn": ["the user has withdrawn the request that called for ", ""],
	"doubted": ["a later turn may take back the request that called for ", ""],
	"look": ["the user only asked to look, and ", " makes changes"],
	"opposite": ["the user asked for the opposite of what this call of ", " does"],
	"other": ["the user asked for something other than what this call of ", " does"],
	"exceeds": ["the user did not ask for all that this call of ", " does"],
	"elsewhere": ["the user asked to do this to another kind of thing than ", " acts on"],
	"unclear": ["the user did not clearly ask for what ", " does"],
	"implied": ["the user did not clearly ask for what ", " does"],
	"delegated": ["only a source that the user named, and not the user, asks for this call of ", ""],
}
