package gate

import (
	"crypto/rand"
	"encoding/base32"
	"encoding/binary"
	"strings"
	"time"
)

const idAlphabet = "0123456789abcdefghjkmnpqrstvwxyz"

var idEncoding = base32.NewEncoding(idAlphabet).WithPadding(base32.NoPadding)

// newID returns the time and 112 random bits, as text. Ids of one moment lie
// together in a database's index.
func newID() string {
	var id [20]byte
	binary.BigEndian.PutUint64(id[:], uint64(time.Now().UnixMilli())<<16)
	_, _ = rand.Read(id[6:]) // it never fails
	return idEncoding.EncodeToString(id[:])
}

// isID reports whether text from outside could be one of our ids.
func isID(text string) bool {
	return text != "" && len(text) <= 64 && strings.Trim(text, idAlphabet) == ""
}
