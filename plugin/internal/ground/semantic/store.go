package semantic

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"

	"github.com/groundwall/groundwall/plugin/internal/base/memo"
)

// storedInMemory is how many vectors a store keeps at hand: 12 MB of the
// built-in model's at most. Tools and open tasks hold their own.
const storedInMemory = 8192

// A store keeps vectors by the hash of encoder and text, one to a file:
//
//	vectors/v1/HASH[:2]/HASH[2:]   little-endian float32s, then their CRC-32
//
// Files appear by rename, so processes share a folder without locks. It is
// only a cache: what is damaged or cannot be written is computed again. A nil
// store keeps nothing.
type store struct {
	dir    string // "" for memory alone
	recent *memo.Cache[storeKey, Vector]
}

type storeKey [sha256.Size]byte

func newStore(dir string) *store {
	if dir != "" {
		dir = filepath.Join(dir, "vectors", "v1")
	}
	return &store{dir: dir, recent: memo.New[storeKey](memo.Options[Vector]{Capacity: storedInMemory})}
}

func keyOf(encoder, text string) storeKey { return sha256.Sum256([]byte(encoder + "\x00" + text)) }

func (s *store) path(key storeKey) string {
	return filepath.Join(s.dir, hex.EncodeToString(key[:1]), hex.EncodeToString(key[1:]))
}

// get returns nil if the vector is not kept.
func (s *store) get(encoder, text string) Vector {
	if s == nil {
		return nil
	}
	key := keyOf(encoder, text)
	if v, ok := s.recent.Get(key); ok || s.dir == "" {
		return v
	}
	b, err := os.ReadFile(s.path(key))
	if err != nil {
		return nil
	}
	v := parseVector(b)
	if v != nil {
		s.recent.Set(key, v)
	}
	return v
}

func (s *store) put(encoder, text string, v Vector) {
	if s == nil {
		return
	}
	key := keyOf(encoder, text)
	s.recent.Set(key, v)
	if s.dir != "" {
		_ = writeByRename(s.path(key), formatVector(v))
	}
}

// writeByRename does not sync: the checksum finds what a crash has torn.
func writeByRename(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if closed := f.Close(); err == nil {
		err = closed
	}
	if err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}

func formatVector(v Vector) []byte {
	b := make([]byte, 0, 4*len(v)+4)
	for _, x := range v {
		b = binary.LittleEndian.AppendUint32(b, math.Float32bits(x))
	}
	return binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
}

// parseVector returns nil unless b is what formatVector wrote.
func parseVector(b []byte) Vector {
	end := len(b) - 4
	if end < 4 || end%4 != 0 || crc32.ChecksumIEEE(b[:end]) != binary.LittleEndian.Uint32(b[end:]) {
		return nil
	}
	v := make(Vector, end/4)
	for i := range v {
		v[i] = math.Float32frombits(binary.LittleEndian.Uint32(b[4*i:]))
	}
	return v
}
