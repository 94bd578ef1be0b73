package gate

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"

	"github.com/groundwall/groundwall/plugin/cert"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/jws"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// certify signs the certificate of a committed authority, if it allows.
func (t *trial) certify(ctx context.Context) error {
	if !t.allowed() || t.authority.Shadow {
		return nil
	}
	outcome := t.decision.Outcome
	c := &cert.Certificate{
		Version:   cert.Version,
		Origin:    t.gate.ledger.Origin(),
		Action:    t.authority.Action,
		IssuedAt:  t.now.Unix(),
		ExpiresAt: t.now.Add(t.gate.config.CertificateTTL).Unix(),
		Capability: cert.Capability{
			Name: t.tool.ID, BehaviorHash: t.tool.BehaviorHash, RegistryVersion: t.policy.Registry,
		},
		Evidence: cert.Evidence{
			Grounding:  outcome.Grounding,
			Mode:       outcome.Evidence.Mode,
			Confidence: outcome.Evidence.Confidence,
			History:    t.decision.Question.History,
			Approval:   t.authority.Hold,
		},
		ArgumentsDigest: t.authority.Arguments,
		Snapshot:        t.policy.Hash,
		Authority:       cert.Authority{Seq: t.receipt.Seq, Hash: t.receipt.Hash},
	}
	for _, span := range outcome.Evidence.Trace[:min(len(outcome.Evidence.Trace), cert.MaxSpans)] {
		c.Evidence.Trace = append(c.Evidence.Trace, cert.Span(span))
	}
	if h := t.history; h != nil {
		c.Task = cert.Task{ID: h.id, Turns: len(h.turns), ContextHash: h.contextHash}
		if c.Evidence.History == record.HistoryComplete && t.decision.Question.Task.Unreported > 0 {
			c.Evidence.History = record.HistoryPartial
		}
	}
	kid, key, err := t.gate.ledger.Signer(ctx, "certificate")
	if err != nil {
		return err
	}
	t.certificate, err = jws.Sign(cert.Type, kid, key, c)
	return err
}

// A grant is the authority behind a certificate.
type grant struct {
	seq       int64
	authority record.Authority
	decision  record.Decision
}

// openCertificate returns the grant of a certificate that is good for the
// trial's call. If it is not, it refuses the call and returns nil.
func (t *trial) openCertificate(ctx context.Context, certificate string) (*grant, error) {
	refuse := func(rule, format string, args ...any) (*grant, error) {
		t.refuseAtWall(rule, fmt.Sprintf(format, args...))
		return nil, nil
	}
	if len(t.decision.Refusal) > 0 {
		return refuse("grounding_wall", "%s", t.decision.Refusal[0].Message)
	}
	if certificate == "" {
		return refuse("no_certificate", "the call has no certificate: verify it first")
	}
	c, err := cert.Open(certificate, t.gate.publicKey(ctx, "certificate"), t.now)
	if rejection, ok := errors.AsType[*cert.Rejection](err); ok {
		return refuse("certificate_invalid", "the certificate is not valid: %s", rejection.Message)
	} else if err != nil {
		return nil, err
	}

	switch {
	case c.Origin != t.gate.ledger.Origin():
		return refuse("certificate_invalid", "the certificate is from another ledger")
	case c.Authority.Seq < t.expect[record.Restores]:
		return refuse("certificate_invalid", "the certificate is void, because the ledger was restored from a backup")
	case c.Task.ID != t.taskID():
		return refuse("certificate_mismatch", "the certificate is for another task")
	case t.tool == nil:
		return refuse("certificate_mismatch", "the certificate is for %s, and the call names no pinned tool", c.Capability.Name)
	case c.Capability.Name != t.tool.ID:
		return refuse("certificate_mismatch", "the certificate is for another tool, %s", c.Capability.Name)
	case c.Capability.BehaviorHash != t.tool.BehaviorHash:
		return refuse("tool_changed", "%s has changed since the certificate was issued", t.tool.ID)
	}

	// Reading the stream gives the plain answer, and expecting it settles a race.
	// It is read before the authority, which retention erases before it empties the stream.
	spent := record.ActionStream(c.Action)
	head, err := t.gate.ledger.Head(ctx, spent)
	if err != nil {
		return nil, err
	}
	stored, err := t.gate.ledger.Entry(ctx, c.Authority.Seq)
	if errors.Is(err, ledger.ErrNotFound) || err == nil && (stored.Hash != c.Authority.Hash || stored.Erased) {
		return refuse("certificate_invalid", "the ledger does not hold the certificate's authority")
	}
	g := &grant{seq: c.Authority.Seq}
	if err := errors.Join(err, decode(stored, &g.authority, &g.decision)); err != nil {
		return nil, err
	}
	if t.history == nil {
		if t.salt, err = cert.ParseSalt(g.decision.Salt); err != nil {
			return nil, err
		}
		t.decision.Salt = g.decision.Salt
		if err := t.digestArguments(); err != nil {
			return nil, err
		}
	}
	t.authority.Action = c.Action
	if t.authority.Arguments != c.ArgumentsDigest {
		return refuse("certificate_mismatch", "the certificate is for other arguments")
	}
	if head != ledger.None {
		return refuse("certificate_spent", "the certificate is already spent")
	}
	t.expect[spent] = ledger.None
	return g, nil
}

// stillHolds reports whether all that a grant's decision read is as it was.
func (t *trial) stillHolds(g *grant) bool {
	then, now := &g.authority, &t.authority
	task := t.decision.Question.Task
	return then.Binding == now.Binding &&
		(task == nil || slices.Equal(g.decision.Question.Task.Grants, task.Grants)) &&
		then.Position.Task == now.Position.Task &&
		(!then.ReadActions || then.Position.Actions == now.Position.Actions) &&
		!then.Volatile && then.Approval == 0 &&
		g.decision.Question.Live == t.decision.Question.Live &&
		g.decision.Question.Overrides == t.decision.Question.Overrides
}

// adopt takes over a grant's decision, with the claims that it stated.
func (t *trial) adopt(g *grant) {
	t.authority.Decision, t.decision = g.authority.Decision, g.decision
	if g.authority.ReadActions {
		t.expectActions()
	}
	t.claim(g.decision.Outcome.Claims)
}

func (t *trial) refuseAtWall(rule, cause string) {
	earlier := t.decision.Refusal
	t.decision.Refusal = nil
	t.refuse(call.GroundingWall, "wall", rule, cause)
	t.decision.Refusal = append(t.decision.Refusal, earlier...)
}

// publicKey returns a lookup of the keys of one purpose. It gives nil for an unknown id.
func (g *Gate) publicKey(ctx context.Context, purpose string) func(kid string) (ed25519.PublicKey, error) {
	return func(kid string) (ed25519.PublicKey, error) {
		key, err := g.ledger.Key(ctx, purpose, kid)
		if errors.Is(err, ledger.ErrNotFound) {
			return nil, nil
		}
		return key, err
	}
}
