# METADATA
# description: Rules for the built-in tools that no declarative contract fits, by their tags.
package groundwall.shared.tagged

deny contains "the query holds a password, key or token" if {
	"search" in _tags
	"secret" in groundwall.sensitive(input.arguments.query)
}

review contains sprintf("no contract can tell what %s will do", [input.tool.name]) if "unbounded" in _tags

_tags contains tag if {
	input.tool.server == "builtin"
	some tag in input.tool.tags
}
