package record

// Kinds of the entries that the ledger writes about itself, beside keys and erasures.
const (
	KindRestore = "restore"
	KindSeal    = "seal"
	KindMove    = "move"
	KindArchive = "archive"
)

// Control is the stream of key, restore, seal and move entries. Only the ledger appends to it.
const Control = "ledger"

// Archives is the stream of archive entries. Only the ledger appends to it.
const Archives = "archives"

// Archive says how far the log has been archived. Each replaces the one before.
type Archive struct {
	// From is the first entry that the files still hold. Retention deleted those before.
	From int64 `json:"from"`
	// Before is the horizon. Of earlier entries, the database has only those that gates need.
	Before int64 `json:"before"`
	// File is the name of the latest file, which names the one before it. It
	// ends at To, which is past the horizon while its entries are being removed.
	File string `json:"file"`
	To   int64  `json:"to"`
	// Clock is the latest time in any leaf before the horizon, in Unix nanoseconds.
	Clock int64 `json:"clock,string"`
	// Remains is a digest of the database's rows before the horizon.
	Remains string `json:"remains"`
}

// Key enrols a key, and retires the one that had its purpose until then.
type Key struct {
	Origin  string `json:"origin"`
	Purpose string `json:"purpose"`
	ID      string `json:"kid"`    // the RFC 7638 thumbprint
	Public  string `json:"public"` // Ed25519, base64url
	Root    string `json:"root"`   // of the log before this entry, base64
	// Revoke withdraws every earlier key of this purpose, with what it signed.
	Revoke bool `json:"revoke,omitempty"`
	// Endorsement is the signature of the checkpoint key in force over this
	// enrolment and the log before it. Only a checkpoint key may lack one: the
	// first, or one that replaces a lost key.
	Endorsement string `json:"endorsement,omitempty"`
}

// Erasure lists the entries whose private parts were erased in its transaction.
type Erasure struct {
	Entries [][2]int64 `json:"entries"` // ascending ranges, both ends included
	Reason  string     `json:"reason,omitempty"`
}

// What a ledger was restored from.
const (
	FromBackup   = "backup"
	FromDatabase = "database" // it was put back by other means, or lost commits in a failover
)

// Restore says that the log went on from an earlier state, so that entries
// which were once acknowledged may be missing before it.
type Restore struct {
	From   string `json:"from"`
	Reason string `json:"reason,omitempty"`
}

// Transfer is the body of a seal, which closes a store, and of the move that
// follows it in another.
type Transfer struct {
	// Destination is a digest that names the one database that may go on.
	Destination string `json:"destination"`
}
