package evidence

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

const origin = "example.org/log"

func key(n byte) ed25519.PrivateKey { return ed25519.NewKeyFromSeed(append(make([]byte, 31), n)) }

func public(n byte) ed25519.PublicKey { return ed25519.PublicKey(key(n)[ed25519.SeedSize:]) }

func trust(n byte) KeySet {
	return KeySet{{ID: KeyID(public(n)), Purpose: ForCheckpoints, Origin: origin, Public: public(n)}}
}

// export is a log as somebody with its keys could write it: leaves alone.
type export struct {
	tree    Tree
	entries []Stored
}

func begin() *export { return new(export).enrol(ForCheckpoints, 1, nil) }

func (x *export) add(kind string, body any) *export {
	text, _ := json.Marshal(body)
	leaf, _ := (&Content{Kind: kind, Time: time.Unix(1e9, 0).UTC(), Body: text}).Encode()
	s := Stored{Seq: x.tree.Size(), Leaf: leaf.At(x.tree.Size())}
	x.tree.Add(tlog.RecordHash(s.Leaf))
	x.entries = append(x.entries, s)
	return x
}

func (x *export) enrol(purpose string, n byte, endorser ed25519.PrivateKey) *export {
	return x.add(record.KindKey, Enrolment(origin, purpose, public(n), false, &x.tree, endorser))
}

func (x *export) sign(n byte) Checkpoint { return Sign(origin, &x.tree, key(n)) }

func TestChecker(t *testing.T) {
	honest := func() *export { return begin().add("a", 1).add("b", 2) }
	kept := []Checkpoint{honest().sign(1)}
	rotation := Enrolment(origin, ForCheckpoints, public(2), false, &honest().tree, key(1))
	swapped, gap, distant := honest(), honest(), honest()
	swapped.entries[1], swapped.entries[2] = swapped.entries[2], swapped.entries[1]
	gap.entries = slices.Delete(gap.entries, 1, 2)
	distant.entries[2].Seq = 1 << 60

	for name, c := range map[string]struct {
		log    *export
		signer byte
		audit  Audit
		want   string
	}{
		"honest":                  {honest().add("c", 3), 1, Audit{Trusted: trust(1), Kept: kept}, ""},
		"rotated":                 {honest().add(record.KindKey, rotation), 2, Audit{Trusted: trust(1), Kept: kept}, ""},
		"cut, with nothing kept":  {begin(), 1, Audit{Trusted: trust(1)}, ""},
		"cut":                     {begin(), 1, Audit{Kept: kept}, "cut short"},
		"rewritten":               {begin().add("a", 1).add("b", 3), 1, Audit{Kept: kept}, "rewritten"},
		"rewritten by a next key": {begin().add("a", 1).add("b", 3).add(record.KindKey, rotation), 2, Audit{Trusted: trust(1)}, "enrolled on"},
		"signed by a retired key": {honest().add(record.KindKey, rotation), 1, Audit{}, "no good signature"},
		"other keys":              {new(export).enrol(ForCheckpoints, 2, nil), 2, Audit{Trusted: trust(1)}, "not one of the trusted"},
		"other keys, against one": {new(export).enrol(ForCheckpoints, 2, nil), 2, Audit{Kept: kept}, "not of this log"},
		"taken over":              {honest().enrol(ForCheckpoints, 2, nil), 2, Audit{Trusted: trust(1)}, "nor endorsed"},
		"unendorsed task key":     {honest().enrol(ForTasks, 2, nil), 1, Audit{}, "not endorsed"},
		"self-endorsed key":       {honest().enrol(ForCheckpoints, 2, key(2)), 2, Audit{}, "not endorsed"},
		"no first key":            {new(export).enrol(ForTasks, 1, key(1)), 1, Audit{}, "does not begin"},
		"empty":                   {new(export), 1, Audit{}, "no good signature"},
		"swapped":                 {swapped, 1, Audit{}, "entry 1: it stands where"},
		"gap":                     {gap, 1, Audit{}, "entry 1: it is missing"},
		"distant":                 {distant, 1, Audit{}, "entry 2: it is missing"},
		"erasure of nothing":      {honest().add(record.KindErasure, record.Erasure{Entries: [][2]int64{{1, 1}}}), 1, Audit{}, "not erased"},
		"endless erasure":         {honest().add(record.KindErasure, record.Erasure{Entries: [][2]int64{{0, 1 << 62}}}), 1, Audit{}, "malformed"},
	} {
		var faults strings.Builder
		c.audit.Report = func(d Damage) { faults.WriteString(d.Error() + "\n") }
		checker := NewChecker(c.audit)
		for _, s := range c.log.entries {
			_, _ = checker.Add(s)
		}
		summary := checker.Finish(c.log.sign(c.signer).Note)
		if !strings.Contains(faults.String(), c.want) || (c.want == "") != (summary.Faults == 0 && summary.Signed) {
			t.Errorf("%s: want %q, got:\n%s", name, c.want, &faults)
		}
	}
}

func TestTreeAgreesWithTlog(t *testing.T) {
	var tree Tree
	var all []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, i := range indexes {
			hashes = append(hashes, all[i])
		}
		return hashes, nil
	})
	for n := range int64(130) {
		root, _ := tlog.TreeHash(n, reader)
		tree, _ = ParseTree(n, tree.Edge())
		if tree.Root() != root {
			t.Fatalf("the roots of %d leaves differ", n)
		}
		hashes, _ := tlog.StoredHashes(n, []byte{byte(n)}, reader)
		all = append(all, hashes...)
		if got := tree.Add(tlog.RecordHash([]byte{byte(n)})); !bytes.Equal(got, (&Tree{edge: hashes}).Edge()) {
			t.Fatalf("the hashes of leaf %d differ", n)
		}
	}
}

func TestCheckpointIsASignedNote(t *testing.T) {
	c := begin().sign(1)
	verifier, err := note.NewVerifier(trust(1)[0].NoteKey())
	if err == nil {
		_, err = note.Open(c.Note, note.VerifierList(verifier))
	}
	if err != nil {
		t.Fatal(err)
	}
	for i := range len(c.Note) * 8 {
		changed := slices.Clone(c.Note)
		changed[i/8] ^= 1 << (i % 8)
		if parsed, err := ParseCheckpoint(changed); err == nil {
			if _, err := parsed.Verify(trust(1)...); err == nil {
				t.Errorf("this passes: %q", changed)
			}
		}
	}
}

func TestKeySetAsJWKS(t *testing.T) {
	// The key and its thumbprint are those of RFC 8037, appendix A.
	const text = `{"keys":[{"kty":"OKP","crv":"Ed25519","x":"11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo",` +
		`"kid":"kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k","use":"sig","alg":"EdDSA","purpose":"task","origin":"o","retired":7}]}`
	var keys KeySet
	if err := json.Unmarshal([]byte(text), &keys); err != nil {
		t.Fatal(err)
	}
	if again, _ := json.Marshal(append(keys, Key{Revoked: true})); string(again) != text {
		t.Errorf("got %s", again)
	}
	for _, bad := range []string{`{"keys":[]}`, `[]`, strings.Replace(text, "kPrK", "kPrk", 1)} {
		if json.Unmarshal([]byte(bad), &keys) == nil {
			t.Errorf("this passes: %s", bad)
		}
	}
}

func FuzzProof(f *testing.F) {
	x := begin().add("a", 1)
	text, _ := Proof{1, tlog.RecordProof{tlog.RecordHash(x.entries[0].Leaf)}, x.sign(1)}.MarshalText()
	f.Add(text, x.entries[1].Leaf)
	f.Add(bytes.Replace(text, []byte("index 1"), []byte("index +1"), 1), []byte(`{"v":1,"seq":1}`))
	f.Fuzz(func(t *testing.T, text, leaf []byte) {
		var p Proof
		if p.UnmarshalText(text) != nil {
			return
		}
		if _, err := p.Verify(Stored{Seq: p.Seq, Leaf: leaf}, trust(1)...); err == nil && (p.Seq > 1 || !bytes.Equal(leaf, x.entries[p.Seq].Leaf)) {
			t.Errorf("%q is proved to be in the log", leaf)
		}
	})
}

func FuzzLeaf(f *testing.F) {
	x := begin().enrol(ForTasks, 2, key(1))
	f.Add(x.entries[1].Leaf, []byte(nil))
	f.Add([]byte(`{"v":1,"seq":1,"kind":"erasure","private":"x","body":{"entries":[[-1,9]]}}`), []byte{0})
	f.Add([]byte(`{"v":1,"seq":1,"seq":1}`), []byte("text"))
	f.Fuzz(func(t *testing.T, leaf, private []byte) {
		c := NewChecker(Audit{})
		_, _ = c.Add(x.entries[0])
		_, _ = c.Add(Stored{Seq: 1, Leaf: leaf, Private: private})
		same := bytes.Equal(leaf, x.entries[1].Leaf) && len(private) == 0
		if faults := c.Finish(x.sign(1).Note).Faults; (faults == 0) != same {
			t.Errorf("%d faults with %q", faults, leaf)
		}
	})
}
