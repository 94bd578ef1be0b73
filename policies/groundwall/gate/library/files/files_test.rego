package groundwall.gate.library.files_test

import data.groundwall.gate.library.files

_places := {
	"sandbox": [{"attribute": "project"}, {"attribute": "scratch", "optional": true}],
	"directory": [{"argument": "cwd"}],
	"home": "/home/dev",
	"readable": "~/docs",
	"protected": ["**/.env", "/w/state"],
	"read_only": "**/.git",
}

_causes(keys, arguments) := _causes_with({"project": "/w"}, keys, arguments)

_causes_with(attributes, keys, arguments) := {violation.cause | some violation in violations} if {
	contract := {"files": object.union(_places, keys)}

	violations := files.violations with input as {
		"tool": {"contract": contract},
		"arguments": arguments,
		"task": {"attributes": attributes},
	}
}

test_writes if {
	every path, causes in {
		"a.txt": set(), "/w/a/../b": set(), "../a": {"write"}, "~/docs/a": {"write"},
		"sub/.env": {"protected"}, ".git/config": {"protected"}, `..\a`: {"unknown"},
	} {
		_causes({"writes": "path"}, {"path": path}) == causes
	}
}

test_reads if {
	_causes({"reads": "paths"}, {"paths": ["~/docs/a", ".git/config"]}) == set()
	_causes({"reads": "paths"}, {"paths": ["a", "/etc/passwd"]}) == {"read"}
	_causes({"reads": "paths"}, {"paths": ["a", 7]}) == {"unknown"}
	_causes({"reads": "paths"}, {}) == set()
}

test_the_sandbox_itself_cannot_be_removed if {
	_causes({"removes": "path"}, {"path": "build"}) == set()
	_causes({"removes": "path"}, {"path": "."}) == {"write", "protected"}
}

test_a_search_reads_all_below_it_and_a_listing_does_not if {
	_causes({"searches": "path"}, {"path": "src"}) == set()
	_causes({"searches": "path"}, {}) == {"protected"}
	_causes({"lists": "path", "globs": "glob"}, {"glob": "**/*"}) == set()
	_causes({"lists": "path", "globs": "glob"}, {"path": "src", "glob": "../../*"}) == {"read"}
	_causes({"searches": "path", "globs": "glob"}, {"path": "src", "glob": "**/.env"}) == {"protected"}
}

test_a_patch_writes_what_it_names if {
	_causes({"patches": "patch"}, {"patch": "*** Add File: a"}) == set()
	_causes({"patches": "patch"}, {"patch": "*** Add File: ../a"}) == {"write"}
}

test_the_working_folder_may_be_an_argument if {
	_causes({"writes": "path"}, {"cwd": "sub", "path": "../a"}) == set()
	_causes({"writes": "path"}, {"cwd": "/etc", "path": "a"}) == {"write"}
	_causes({"writes": "path"}, {"cwd": "~", "path": "a"}) == {"unknown"}
	_causes({"writes": "path"}, {"cwd": ["sub", "x"], "path": "a"}) == {"unknown"}
}

test_a_missing_attribute_refuses if {
	every attributes in [{}, {"project": ""}, {"project": false}, {"project": "/w", "scratch": 7}] {
		"attribute" in _causes_with(attributes, {}, {})
	}
}
