package evidence

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

const maxCheckpoint = 64 << 10

// Checkpoint is a statement of the log's size and root.
type Checkpoint struct {
	Origin string
	Size   int64
	Root   tlog.Hash
	Note   []byte // the signed note, as stored and published
}

func (c Checkpoint) text() string { return fmt.Sprintf("%s\n%d\n%s\n", c.Origin, c.Size, c.Root) }

// Sign returns the signed checkpoint of a tree.
func Sign(origin string, t *Tree, key ed25519.PrivateKey) Checkpoint {
	c := Checkpoint{Origin: origin, Size: t.Size(), Root: t.Root()}
	text := c.text()
	id := sha256.Sum256(append([]byte(origin+"\n\x01"), key[ed25519.SeedSize:]...))
	signature := append(id[:4], ed25519.Sign(key, []byte(text))...)
	c.Note = fmt.Appendf(nil, "%s\n— %s %s\n", text, origin, base64.StdEncoding.EncodeToString(signature))
	return c
}

// ParseCheckpoint reads a signed note and does not check its signature: pass
// the result to [Checkpoint.Verify] or to a [Checker].
func ParseCheckpoint(b []byte) (Checkpoint, error) {
	if len(b) > maxCheckpoint {
		return Checkpoint{}, fmt.Errorf("not a checkpoint: over %d bytes", maxCheckpoint)
	}
	lines := strings.SplitN(string(b), "\n", 5)
	if len(lines) < 5 || lines[0] == "" || lines[3] != "" || !strings.HasPrefix(lines[4], "— ") {
		return Checkpoint{}, errors.New("not a checkpoint: want origin, size, root, a blank line and a signature")
	}
	size, badSize := strconv.ParseInt(lines[1], 10, 64)
	root, badRoot := tlog.ParseHash(lines[2])
	c := Checkpoint{Origin: lines[0], Size: size, Root: root, Note: b}
	if badSize != nil || badRoot != nil || size < 0 || size >= 1<<61 || !bytes.HasPrefix(b, []byte(c.text())) {
		return Checkpoint{}, errors.New("not a checkpoint: its size or root is malformed")
	}
	return c, nil
}

// Verify returns the one of keys that signed the checkpoint.
func (c Checkpoint) Verify(keys ...Key) (Key, error) {
	for _, key := range keys {
		if key.Purpose != ForCheckpoints || key.Origin != c.Origin {
			continue
		}
		verifier, err := note.NewVerifier(key.NoteKey())
		if err != nil {
			continue
		}
		n, err := note.Open(c.Note, note.VerifierList(verifier))
		if err == nil && n.Text == c.text() && canonical(n.Sigs[0].Base64) {
			return key, nil
		}
	}
	return Key{}, fmt.Errorf("the checkpoint at size %d has no good signature from a checkpoint key of %s", c.Size, c.Origin)
}

// canonical refuses the other spellings that base64's spare bits allow.
func canonical(signature string) bool {
	_, err := base64.StdEncoding.Strict().DecodeString(signature)
	return err == nil
}
