package cert

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// A Verifier checks certificates offline. It may be used concurrently.
type Verifier struct {
	// Keys are the gate's public keys. They are required.
	Keys *KeySet
	// Registry, if set, must hold the certified tool with the certified hash,
	// and have the certified version.
	Registry *Registry
	// AnyRegistryVersion accepts a registry in which something else changed.
	AnyRegistryVersion bool
	// Attesters, if set, demands that one of these keys signed one of the
	// Attestations, for the certified registry version.
	Attesters    *KeySet
	Attestations []string
}

// Facts are what a verifier knows besides the certificate. Each is optional,
// and each lets it check more.
type Facts struct {
	// At is the time at which the certificate must be valid. Zero means now.
	At time.Time
	// Call is the call as JSON, in any dialect that a gate reads. Checking it
	// takes ArgumentsSalt, or Task.
	Call          []byte
	ArgumentsSalt *Salt
	Task          *Transcript
}

// A Transcript is a task as its caller knows it. It may have turns that came
// after the call.
type Transcript struct {
	Salt      Salt     `json:"salt"`
	Principal string   `json:"principal"`
	Turns     []string `json:"turns"`
}

// A Report is the answer ACCEPT, and says how much of it was checked.
type Report struct {
	Certificate *Certificate `json:"certificate"`
	// Checked lists what the verifier confirmed itself, of "signature", "time",
	// "registry", "attestation", "task", "call" and "evidence". For the rest it
	// has only the gate's word.
	Checked []string `json:"checked"`
	// Derived are the spans of the trace that the verifier derived again from
	// the user's words, and Attested are the others.
	Derived  []Span `json:"derived"`
	Attested []Span `json:"attested"`
	// Attestation is the one that satisfied [Verifier.Attesters].
	Attestation *Attestation `json:"attestation,omitempty"`
}

// Verify returns a report on a certificate that it accepts, and a [*Rejection]
// for one that it rejects. Any other error means that it could not tell.
func (v *Verifier) Verify(token string, known Facts) (*Report, error) {
	if v.Keys == nil {
		return nil, errors.New("the verifier has no keys")
	}
	if v.Attesters == nil && len(v.Attestations) > 0 {
		return nil, errors.New("an attestation cannot be checked without the attesters' keys")
	}
	at := cmp.Or(known.At, time.Now())
	c, kid, err := decode(token, v.Keys.lookup("certificate"))
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(v.Keys.mayIssue(kid, c.Origin, c.IssuedAt), validAt("certificate", c.IssuedAt, c.ExpiresAt, at)); err != nil {
		return nil, err
	}

	r := &Report{Certificate: c, Checked: []string{"signature", "time"}, Derived: []Span{}, Attested: []Span{}}
	var tools []*registry.Tool
	for _, step := range []struct {
		name    string
		applies bool
		check   func() error
	}{
		{"registry", v.Registry != nil, func() (err error) { tools, err = v.checkRegistry(c); return err }},
		{"attestation", v.Attesters != nil, func() (err error) {
			r.Attestation, err = v.attestation(c.Capability.RegistryVersion, at)
			return err
		}},
		{"task", known.Task != nil, func() error { return c.checkTask(known.Task) }},
		{"call", known.Call != nil, func() error { return c.checkCall(known) }},
	} {
		if !step.applies {
			continue
		}
		if err := step.check(); err != nil {
			return nil, err
		}
		r.Checked = append(r.Checked, step.name)
	}

	// In a registry of another version, the tool's words may have changed.
	if v.Registry != nil && v.Registry.Version() != c.Capability.RegistryVersion {
		tools = nil
	}
	if err := r.checkEvidence(known.Task, tools); err != nil {
		return nil, err
	}
	return r, nil
}

func (v *Verifier) checkRegistry(c *Certificate) ([]*registry.Tool, error) {
	tools, err := v.Registry.accepted(c.Capability)
	if err == nil && !v.AnyRegistryVersion && v.Registry.Version() != c.Capability.RegistryVersion {
		return nil, reject(RegistryChanged, "the certificate is for registry version %s, and this is %s",
			c.Capability.RegistryVersion, v.Registry.Version())
	}
	return tools, err
}

func (c *Certificate) checkTask(t *Transcript) error {
	if c.Task.ID == "" {
		return reject(WrongTask, "the certificate is for a call without a task")
	}
	if len(t.Turns) < c.Task.Turns {
		return reject(WrongTask, "the certificate covers %d turns, and the task has %d", c.Task.Turns, len(t.Turns))
	}
	hash, err := ContextHash(t.Salt, t.Principal, t.Turns[:c.Task.Turns])
	if err == nil && hash != c.Task.ContextHash {
		return reject(WrongTask, "the task's salt, principal or turns are not those that were certified")
	}
	return err
}

func (c *Certificate) checkCall(known Facts) error {
	salt := known.ArgumentsSalt
	if salt == nil && known.Task == nil {
		return errors.New("a call cannot be checked without the arguments salt or the task")
	} else if salt == nil {
		salt = new(known.Task.Salt.Arguments())
	}
	made, err := call.Parse(known.Call)
	if err != nil {
		return fmt.Errorf("read the call: %w", err)
	}
	if _, bare, _ := strings.Cut(c.Capability.Name, "/"); made.Tool != c.Capability.Name && made.Tool != bare {
		return reject(WrongTool, "the certificate is for %q, not %q", c.Capability.Name, made.Tool)
	}
	digest, err := ArgumentsDigest(*salt, made.Arguments)
	if err == nil && digest != c.ArgumentsDigest {
		return reject(WrongArguments, "the arguments, or their salt, are not those that were certified")
	}
	return err
}

// checkEvidence sorts the trace into derived and attested. Without tools, it
// checks only that each span lies in the task.
func (r *Report) checkEvidence(t *Transcript, tools []*registry.Tool) error {
	e := r.Certificate.Evidence
	if t == nil {
		r.Attested = append(r.Attested, e.Trace...)
		return nil
	}
	for _, s := range e.Trace {
		text, mode := t.Turns[s.Turn], lexical.Mode(s.Mode)
		gives := func(tool *registry.Tool) bool {
			return lexical.Derive(mode, text[s.Start:s.End], lexical.Tool{
				Name: tool.Name, Description: tool.Description, Aliases: tool.Review.Aliases, Tags: tool.Review.Tags,
			})
		}
		switch {
		case s.End > len(text) || !utf8.ValidString(text[s.Start:s.End]):
			return reject(FalseEvidence, "turn %d has no text at bytes %d to %d", s.Turn, s.Start, s.End)
		case tools == nil || !mode.Lexical():
			r.Attested = append(r.Attested, s)
		case slices.ContainsFunc(tools, gives):
			r.Derived = append(r.Derived, s)
		default:
			return reject(FalseEvidence, "bytes %d to %d of turn %d give no %s match for the tool", s.Start, s.End, s.Turn, mode)
		}
	}
	if tools == nil || !lexical.Mode(e.Mode).Lexical() {
		return nil
	}
	if !slices.ContainsFunc(r.Derived, func(s Span) bool { return s.Mode == e.Mode }) {
		return reject(FalseEvidence, "the certificate claims a match of mode %s, and no span shows one", e.Mode)
	}
	r.Checked = append(r.Checked, "evidence")
	return nil
}
