package evidence

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	strict "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

const (
	// Version is the version of the leaves that this release writes.
	Version = 1
	// SaltSize is the number of random bytes that begin a private part.
	SaltSize = 32
)

// Salt is the random bytes that begin a private part.
type Salt [SaltSize]byte

// ErrNotFound means that there is no such entry.
var ErrNotFound = errors.New("not in the ledger")

// ErrPrivate means that a private part is not the one that its leaf names.
var ErrPrivate = errors.New("the private part does not match the digest in its leaf")

// Stored is an entry as a store or an export holds it.
type Stored struct {
	Seq     int64
	Leaf    []byte
	Private []byte // salt, then data; empty if there is none or it was erased
	// Hashes is the leaf's hash, then the root of each subtree that the leaf
	// completes. An export may keep only the first, or none.
	Hashes []byte
}

// Entry is a decoded entry.
type Entry struct {
	Seq     int64
	Hash    string // of the leaf, as "sha256:<hex>"
	Kind    string
	Time    time.Time
	Task    string
	Streams []string
	Body    json.RawMessage
	Claims  []record.Claim
	Private []byte
	Salt    Salt // of the private part, and erased with it
	Erased  bool // the leaf names a private part that is not there
}

// Content is all of a leaf but its version and position.
type Content struct {
	Kind    string         `json:"kind"`
	Time    time.Time      `json:"time"`
	Task    string         `json:"task,omitempty"`
	Streams []string       `json:"streams,omitempty"`
	Claims  []record.Claim `json:"claims,omitempty"`
	Private string         `json:"private,omitempty"`
	Body    jsontext.Value `json:"body"`
}

// Unplaced is an encoded leaf that lacks only its position, so that writers
// can encode before they take the log's lock.
type Unplaced []byte

// Encode refuses content that [Stored.Open] could not read back.
func (c *Content) Encode() (Unplaced, error) { return strict.Marshal(c) }

// At returns the leaf for position seq.
func (u Unplaced) At(seq int64) []byte {
	leaf := append(make([]byte, 0, len(u)+32), `{"v":`...)
	leaf = append(strconv.AppendInt(leaf, Version, 10), `,"seq":`...)
	leaf = append(strconv.AppendInt(leaf, seq, 10), ',')
	return append(leaf, u[1:]...)
}

// Digest is how a leaf names its private part.
func Digest(private []byte) string { return Name(sha256.Sum256(private)) }

// Name writes a hash as "sha256:<hex>".
func Name(h tlog.Hash) string { return "sha256:" + hex.EncodeToString(h[:]) }

// Open decodes the entry and checks that its position, hash and private part
// agree with the leaf. With an error it still returns what could be read, for
// reports. Only a checkpoint shows that the leaf itself is authentic.
func (s Stored) Open() (Entry, error) { return s.open(tlog.RecordHash(s.Leaf)) }

func (s Stored) open(hash tlog.Hash) (Entry, error) {
	e := Entry{Seq: s.Seq, Hash: Name(hash)}
	var leaf struct {
		Version int   `json:"v"`
		Seq     int64 `json:"seq"`
		Content
	}
	if err := strict.Unmarshal(s.Leaf, &leaf); err != nil {
		return e, fmt.Errorf("the leaf is unreadable: %w", err)
	}
	if leaf.Version != Version {
		return e, fmt.Errorf("the leaf has version %d, and this release reads version %d", leaf.Version, Version)
	}
	e.Kind, e.Time, e.Task = leaf.Kind, leaf.Time, leaf.Task
	e.Streams, e.Claims, e.Body = leaf.Streams, leaf.Claims, json.RawMessage(leaf.Body)
	switch {
	case len(s.Hashes) > 0 && !bytes.HasPrefix(s.Hashes, hash[:]):
		return e, errors.New("the leaf does not match its stored hash")
	case leaf.Seq != s.Seq:
		return e, fmt.Errorf("the leaf was written as entry %d", leaf.Seq)
	case leaf.Private == "" && len(s.Private) == 0:
	case leaf.Private != "" && Blank(s.Private):
		e.Erased = true
	case len(s.Private) < SaltSize || Digest(s.Private) != leaf.Private:
		return e, ErrPrivate
	default:
		e.Salt, e.Private = Salt(s.Private), s.Private[SaltSize:]
	}
	return e, nil
}

// Blank reports whether a private part is empty or has been overwritten with zeros.
func Blank(private []byte) bool { return len(bytes.TrimLeft(private, "\x00")) == 0 }
