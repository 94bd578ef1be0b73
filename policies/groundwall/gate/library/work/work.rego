# METADATA
# description: What a command does that cannot be undone. It loses work, or publishes it.
package groundwall.gate.library.work

import data.groundwall.gate.library.files
import data.groundwall.gate.library.given

# METADATA
# description: The deeds that a person must confirm, since the user has not asked for that very thing.
violations contains given.violation("irreversible", "%s %s", [deed.command, effect]) if {
	some deed in files.command.deeds
	not _void(deed)
	not _warranted(deed)
	effect := object.get(_effects, deed.kind, "cannot be undone")
}

# METADATA
# description: The one deed that a grant can cover, since it loses nothing.
offers contains {"kind": "command", "value": "git push"} if {
	input.tool.contract.files.work
	not "git push" in given.granted("command")
	some deed in files.command.deeds
	_is_plain_push(deed)
}

_warranted(deed) if _asked(deed) == "directly"

_warranted(deed) if {
	_is_plain_push(deed)
	"git push" in given.granted("command")
	_asked(deed) != "negated"
}

_asked(deed) := groundwall.asked_for(object.union({"command": deed.command}, _in_words(deed)))

# People name a pattern by its plain parts: "the .bak files in logs" for logs/*.bak.
_in_words(deed) := {"kind": kind, "targets": parts} if {
	deed.kind == "delete_files"
	some pattern in deed.targets
	contains(pattern, "*")
	parts := [part | some part in regex.split(`[*/]+`, pattern); not part in {"", "."}]
	kind := object.get({0: "delete_all"}, count(parts), "delete_matches")
} else := {"kind": deed.kind, "targets": deed.targets}

_is_plain_push(deed) if {
	deed.kind == "push"
	deed.targets == []
}

# A name may be a branch or a path, and a file or a folder. Only the disk can tell.
_void(deed) if {
	input.tool.contract.files.resolve_links
	groundwall.path_exists(deed.if_exists) == false
}

_effects := {
	"amend": "rewrites the last commit",
	"clean_untracked": "deletes files that git does not have",
	"clear_stashes": "deletes every stash",
	"delete_files": "deletes many files at once",
	"delete_ref": "deletes or overwrites a branch or a tag",
	"delete_remote_ref": "deletes a branch or a tag at the remote",
	"discard_changes": "discards uncommitted changes",
	"drop_commits": "takes commits off the branch",
	"drop_stash": "deletes a stash",
	"expire_history": "deletes what git could still recover",
	"force_push": "overwrites history at the remote",
	"push": "publishes commits",
	"rebase": "rewrites history",
	"remove_worktree": "deletes a work tree with its changes",
}
