# METADATA
# description: Rules for the built-in tools that no declarative contract fits, by their tags.
package groundwall.shared.tagged

deny contains "the query holds a password, key or token" if {
	"search" in _tags
	"secret" in groundwall.sensitive(input.arguments.query)
}

review contains sprintf("no contract can tell what %s will do", [input.tool.name]) if "unbounded" in _tags

review contains sprintf(format, [input.arguments.tool]) if {
	"unpinned" in _tags
	format := "%s is a built-in tool that this bundle does not know yet; upgrade groundwall, or add it to tools.yaml"
}

_tags contains tag if {
	input.tool.server == "builtin"
	some tag in input.tool.tags
}
