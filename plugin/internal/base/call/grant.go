package call

// A Grant is something that a person allows for one project, until they revoke it.
type Grant struct {
	Kind  string `json:"kind"`
	Value string `json:"value"`
}

// The kinds of grant.
const (
	GrantCommand = "command" // a program, perhaps with a subcommand
	GrantFolder  = "folder"  // a folder to read and write
	GrantRead    = "read"    // a folder to read
)
