package groundwall.gate.library.shell_test

import data.groundwall.gate.library.shell

_causes(command, keys, effects) := {violation.cause | some violation in violations} if {
	contract := {"shell": object.union({"command": "c"}, keys), "files": {"sandbox": "/w"}}
	tool := {"contract": contract, "effects": effects}

	violations := shell.violations with input as {"tool": tool, "arguments": {"c": command}}
}

test_programs_are_permitted_by_group_by_name_or_by_trust if {
	_causes("cd a && ls | sort", {}, []) == set()
	_causes("git status", {}, []) == {"program"}
	_causes("ls; rm a", {"programs": ["ls"]}, []) == {"program"}
	_causes("go test ./...", {"trust": ["go test"]}, []) == set()
	_causes("go test ./... && go run .", {"trust": ["go test"]}, []) == {"program"}
	_causes(["bash", "-lc", "ls"], {"programs": ["shells", "files"]}, []) == set()
}

test_effects_must_be_declared if {
	_causes("git fetch &", {"programs": ["git"]}, []) == {"network", "process"}
	_causes("git fetch &", {"programs": ["git"]}, ["network", "process"]) == set()
}

test_credentials_in_the_environment if {
	_causes("echo $AWS_SECRET_ACCESS_KEY", {}, []) == {"environment"}
	_causes("echo $USER", {}, []) == set()
}
