package groundwall.gate.library.files

import data.groundwall.gate.library.given

# METADATA
# description: What the call's paths break.
# scope: document
violations contains violation if {
	some violation in given.missing(_contract, ["sandbox", "readable", "protected", "read_only", "work"])
}

violations contains given.violation("unknown", "%s", [problem]) if {
	some facts in (_sources | {_followed})
	some problem in facts.unknown
}

violations contains given.violation("unknown", "the argument %s is not text", [entry.argument]) if {
	some entry in given.list(_contract.directory)
	not type_name(given.argument(entry.argument)) in {"string", "null"}
}

violations contains given.violation("write", "the call changes %s, which is not inside the sandbox", [path]) if {
	some path in _few(_changed_outside)
}

violations contains given.violation("read", "the call reads %s, outside the sandbox", [path]) if {
	some path in _few(_read_outside)
}

violations contains given.violation("protected", "the call reaches %s, where files are protected", [path]) if {
	count(_protected) > 0
	some path in _few(groundwall.paths_touching(_only({"read", "write", "remove"}), _protected, _home))
}

violations contains given.violation("protected", "the call changes %s, where files are read-only", [path]) if {
	count(_read_only) > 0
	count(_changes) > 0
	some path in _few(groundwall.paths_touching(_changes, _read_only, _home))
}

violations contains given.violation("sweep", "the call changes %s, which may take in read-only files", [path]) if {
	count(_read_only) > 0
	count(command.sweeps) > 0
	some path in _few(_swept)
}

# METADATA
# description: The folders beside the project that the call would need granted.
# scope: document
offers contains {"kind": "folder", "value": folder} if some folder in _siblings(_changed_outside)

offers contains {"kind": "read", "value": folder} if {
	some folder in (_siblings(_read_outside) - _siblings(_changed_outside))
}

_siblings(accesses) := {folder | some folder in groundwall.sibling_folders(accesses, project, _home)} if {
	project := input.task.attributes.project
	is_string(project)
}

_changed_outside := groundwall.paths_outside(_changes, _sandbox, _home)

_read_outside := [access |
	some access in groundwall.paths_outside(_only({"read", "list"}), _readable, _home)
	not _listable(access)
]

_listable(access) if {
	access.op == "list"
	groundwall.paths_outside([access], given.texts(_contract, "listable"), _home) == []
	groundwall.paths_touching([access], _protected, _home) == []
}

# A sweep takes every name, or a name that ends a read-only place, or one that really lies in such a place.
_swept contains access if {
	some access in command.sweeps
	access.tree
}

_swept contains access if {
	names := [regex.replace(place, `^.*/`, "**/") | some place in _read_only; startswith(place, "**/")]
	some access in groundwall.paths_touching(command.sweeps, names, _home)
}

_swept contains access if {
	_contract.resolve_links
	some access in groundwall.paths_swept(command.sweeps, _read_only, _home)
}

# METADATA
# description: The facts of the contract's shell command.
command := groundwall.shell(given.argument(input.tool.contract.shell.command), options) if {
	options := object.union_n([
		base,
		{"edition": 2},
		object.filter(input.tool.contract.shell, {"trust", "looks", "runners"}),
		object.filter(_contract, {"disposable"}),
		{"granted": given.granted("command"), "work": _work, "temp": concat("", given.texts(_contract, "temp"))},
	])
}

_sources contains command

_sources contains {"accesses": command.handed, "unknown": []}

_sources contains groundwall.paths(names, object.union(base, options)) if {
	some key, options in {
		"reads": {"op": "read"},
		"writes": {"op": "write"},
		"removes": {"op": "remove", "tree": true},
		"patches": {"syntax": "patch"},
	}
	some name in given.list(_contract[key])
	names := given.argument(name)
	names != null
}

_sources contains groundwall.paths(folders, object.union(base, {"op": "read", "tree": true})) if {
	some folders in _searched
}

_sources contains groundwall.paths(folders, object.union(base, {"op": "list"})) if some folders in _listed

_sources contains groundwall.paths(patterns, options) if {
	some name in given.list(_contract.globs)
	patterns := given.argument(name)
	not patterns in {null, ""}
	some folder in _glob_folders
	options := {"op": _glob_op, "syntax": "glob", "directory": folder, "home": _home, "deep": count(_searched) > 0}
}

# A search without a folder starts from the working folder.
_searched contains _or_here(given.argument(name)) if some name in given.list(_contract.searches)

_listed contains _or_here(given.argument(name)) if some name in given.list(_contract.lists)

_or_here(folders) := "." if {
	folders in {null, "", []}
} else := folders

default _glob_op := "read"

_glob_op := "list" if _contract.lists

_glob_folders contains access.path if {
	some folders in (_searched | _listed)
	some access in groundwall.paths(folders, base).accesses
}

_glob_folders contains _directory if count(_searched | _listed) == 0

_written := [access | some facts in _sources; some access in facts.accesses]

default _followed := {"accesses": []}

_followed := groundwall.follow_links(_written) if _contract.resolve_links

_only(ops) := [access | some access in array.concat(_written, _followed.accesses); access.op in ops]

_changes := _only({"write", "remove"})

# A command may name thousands of paths; a verdict names a few.
_few(accesses) := array.slice(sort({access.path | some access in accesses}), 0, 4)
