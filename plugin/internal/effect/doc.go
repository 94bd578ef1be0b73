// Package effect is the room for what a call would do if it ran: the programs
// that a command starts (shell), the paths that it touches (files), what SQL
// reads and changes (sqltree, query, prove, dryrun), where a request goes (web),
// and the secrets in a payload (sensitive).
//
// An analysis belongs here if it needs only the call, and not the user's words.
// It gives facts, or says that it cannot. Rego judges them.
package effect
