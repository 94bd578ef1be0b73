# METADATA
# description: |
#   Where a call may read and write. It holds for the paths of a file tool, and for
#   those that a shell command reaches.
package groundwall.gate.library.files

import data.groundwall.gate.library.given

_contract := input.tool.contract.files

# METADATA
# description: Where relative paths and ~ start.
base := {"directory": _directory, "home": _home}

default _home := ""

_home := given.texts(_contract, "home")[0] if _contract.home

_folders := array.concat(given.texts(_contract, "directory"), given.texts(_contract, "sandbox"))

_absolute := [folder | some folder in _folders; startswith(folder, "/")]

# A relative working folder starts from the next one that is given.
default _directory := ""

_directory := _folders[0] if {
	startswith(_folders[0], "/")
} else := concat("/", [_absolute[0], _folders[0]]) if {
	not regex.match(`^[~$]|\\`, _folders[0])
}

_sandbox := _with_targets(array.concat(given.texts(_contract, "sandbox"), given.granted("folder")))

_readable := array.concat(_sandbox, _with_targets(further)) if {
	further := array.concat(given.texts(_contract, "readable"), given.granted("read"))
}

default _work := []

_work := _with_targets(array.concat(given.texts(_contract, "work"), given.granted("folder"))) if _contract.work

_protected := _with_targets(given.texts(_contract, "protected"))

_read_only := _with_targets(given.texts(_contract, "read_only"))

# Where links are followed, a place counts under its real name too.
_with_targets(places) := array.concat(places, targets) if {
	_contract.resolve_links
	anchored := [place | some place in places; substring(place, 0, 1) in {"/", "~"}]
	written := groundwall.paths(anchored, object.union(base, {"op": "list"}))
	targets := [access.path | some access in groundwall.follow_links(written.accesses).accesses]
} else := places
