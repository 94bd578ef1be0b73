# METADATA
# description: Which programs a command may run, and which effects beyond files it may have.
package groundwall.gate.library.shell

import data.groundwall.gate.library.files
import data.groundwall.gate.library.given

# METADATA
# description: What the command breaks. Its paths are for the package files.
# scope: document
violations contains given.violation("program", "%s is not among the programs that may run", [program.name]) if {
	some program in files.command.programs
	not _permitted(program)
}

violations contains given.violation("network", "%s uses the network, which the tool does not declare", [user]) if {
	not given.declares("network")
	some user in files.command.network
}

violations contains given.violation("process", "%s affects other processes, which the tool does not declare", [by]) if {
	not given.declares("process")
	some by in files.command.processes
}

violations contains given.violation("environment", "the command reads %s, which may hold credentials", [what]) if {
	some name in files.command.secrets
	what := object.get({"*": "the whole environment"}, name, name)
}

violations contains given.violation("attribute", "a shell contract needs the section files", []) if not files.command

violations contains given.violation("interactive", format, [name]) if {
	input.tool.contract.shell.interactive == false
	some name in files.command.interactive
	format := "%s would wait for typed commands, which nobody checks; give it the command or a script instead"
}

# METADATA
# description: The programs and subcommands that the command would need granted.
offers contains {"kind": "command", "value": words} if some words in files.command.grantable

_programs := object.get(input.tool.contract.shell, "programs", ["files", "text"])

_permitted(program) if program.group in {"builtin", "trusted"}

_permitted(program) if program.group in _programs

_permitted(program) if {
	program.group != ""
	program.name in _programs
}
