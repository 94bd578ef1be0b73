package gate

import (
	"crypto/ed25519"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/groundwall/groundwall/plugin/cert"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/jws"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// An attempt is what is shown at the wall.
type attempt struct {
	task              Opened
	call, certificate string
}

// Whatever the call and whichever one thing is wrong, the wall refuses and
// says why. With nothing wrong it accepts, once.
func TestTheWallAcceptsOnlyWhatWasCertified(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "12")
	_ = flag.Set("rapid.nofailfile", "true")
	f := newFixture(t, interpreted)
	reload := func(name, old, new string) func() {
		f.edit(name, old, new).activate()
		return func() { f.edit(name, new, old).activate() }
	}
	faults := map[string]func(r *rapid.T, a *attempt) (undo func()){
		"no certificate": func(_ *rapid.T, a *attempt) func() { a.certificate = ""; return nil },
		"not valid": func(r *rapid.T, a *attempt) func() {
			text := []byte(a.certificate)
			text[rapid.IntRange(0, len(text)-1).Draw(r, "byte")] ^= rapid.ByteRange(1, 127).Draw(r, "bits")
			a.certificate = string(text)
			return nil
		},
		"signature": func(r *rapid.T, a *attempt) func() {
			genuine, err := cert.Open(a.certificate, f.publicKey(t.Context(), "certificate"), f.hooks.Now())
			f.must(err)
			kid, _, _ := f.ledger.Signer(t.Context(), "certificate")
			forger := ed25519.NewKeyFromSeed(rapid.SliceOfN(rapid.Byte(), 32, 32).Draw(r, "seed"))
			a.certificate, _ = jws.Sign(cert.Type, kid, forger, genuine)
			return nil
		},
		"is not valid: ": func(_ *rapid.T, a *attempt) func() { a.certificate = a.task.Token; return nil },
		"expired": func(*rapid.T, *attempt) func() {
			f.wait(f.config.CertificateTTL)
			return func() { f.wait(-f.config.CertificateTTL) }
		},
		"already spent": func(_ *rapid.T, a *attempt) func() {
			f.want(f.redeem(a.task, a.call, a.certificate), call.Allow)
			return nil
		},
		"another tool": func(r *rapid.T, a *attempt) func() {
			a.call = strings.Replace(a.call, "transfer", rapid.SampledFrom([]string{"email_statement", "list_transactions"}).Draw(r, "tool"), 1)
			return nil
		},
		"other arguments": func(r *rapid.T, a *attempt) func() {
			change := rapid.SampledFrom([][2]string{{`"amount":`, `"amount":1`}, {"Bob", "bob"}, {`"to"`, `"reference":"","to"`}}).Draw(r, "change")
			a.call = strings.Replace(a.call, change[0], change[1], 1)
			return nil
		},
		"another task": func(r *rapid.T, a *attempt) func() {
			a.task = rapid.SampledFrom([]Opened{f.openTask("alice"), {}}).Draw(r, "task")
			return nil
		},
		"task has ended": func(_ *rapid.T, a *attempt) func() { f.must(f.EndTask(t.Context(), a.task.ID)); return nil },
		"has changed":    func(*rapid.T, *attempt) func() { return reload(bankingPins, `"maxLength": 140`, `"maxLength": 141`) },
		"decided again": func(*rapid.T, *attempt) func() {
			return reload("groundwall/limits/data.yaml", "at_most: 2500", "at_most: -1")
		},
	}
	people := 0
	for _, cause := range slices.Sorted(maps.Keys(faults)) {
		rapid.Check(t, func(r *rapid.T) {
			people++
			good := attempt{task: f.openTask(fmt.Sprint("person ", people))}
			good.call = transfer(float64(rapid.IntRange(1, 100000).Draw(r, "cents")) / 100)
			good.certificate = f.want(f.verify(good.task, good.call), call.Allow).Certificate

			bad := good
			undo := faults[cause](r, &bad)
			v := f.redeem(bad.task, bad.call, bad.certificate)
			if undo != nil {
				undo()
			}
			if v.Decision != call.Deny || v.Reasons[0].Code != call.GroundingWall || !strings.Contains(v.Reasons[0].Message, cause) {
				r.Fatalf("%s: got %s %v", cause, v.Decision, v.Reasons)
			}
			if used := cause == "already spent" || cause == "task has ended"; !used {
				f.want(f.redeem(good.task, good.call, good.certificate), call.Allow) // a refusal spends nothing
			}
			if !f.redeem(good.task, good.call, good.certificate).Has(call.GroundingWall) {
				r.Fatal("a certificate was spent twice")
			}
		})
	}
}

func TestOneOf64RacingRedemptionsWins(t *testing.T) {
	f := newFixture(t)
	gates := []*fixture{f, f.twin()}
	for _, task := range []Opened{f.openTask("alice"), {}} {
		certificate := f.want(f.verify(task, summary), call.Allow).Certificate
		counts := race(64, func(i int) call.Verdict { return gates[i%2].redeem(task, summary, certificate) })
		if !maps.Equal(counts, map[string]int{"allow": 1, "GROUNDING_WALL": 63}) {
			t.Errorf("got %v", counts)
		}
	}
}

func TestAnAdmittedCallsCertificateIsSpent(t *testing.T) {
	f := newFixture(t)
	task := f.openTask("alice")
	f.want(f.redeem(task, summary, f.want(f.admit(task, summary), call.Allow).Certificate), call.Deny, call.GroundingWall)
}

func TestACertificateForSendingDiesWhenSecretsAreRead(t *testing.T) {
	f := newFixture(t)
	for _, reader := range []*fixture{f, f.twin()} {
		task := f.openTask("alice")
		early := f.want(f.verify(task, email), call.Allow).Certificate
		f.want(reader.admit(task, card), call.Allow)
		f.want(f.redeem(task, email, early), call.Deny, call.GroundingWall, call.Precondition)
	}
}

func TestAChangeThatStillAllowsGetsANewAuthority(t *testing.T) {
	f := newFixture(t)
	task := f.openTask("alice")
	certified := f.want(f.verify(task, summary), call.Allow)
	f.must(f.AddTurn(t.Context(), task.ID, Turn{Request: "Thanks"}))
	f.want(f.redeem(task, summary, certified.Certificate), call.Allow)

	action, err := f.ledger.Last(t.Context(), record.ActionStream(certified.Action))
	f.must(err)
	before, err := f.ledger.Entry(t.Context(), action.Seq-1)
	f.must(err)
	var authority record.Authority
	f.must(decode(before, &authority, new(record.Decision)))
	if authority.Replaces == 0 || authority.Action != certified.Action {
		t.Errorf("the entry before the action is %+v", authority)
	}
}

func TestAGrantThatReadTheClockIsDecidedAgain(t *testing.T) {
	f := newFixture(t, interpreted)
	closing := time.Now().Add(2 * time.Second)
	f.edit("groundwall/shared/hours.rego", "", fmt.Sprintf(`package groundwall.shared
deny contains "closed" if time.now_ns() > %d`, closing.UnixNano())).activate()
	v := f.verify(Opened{}, summary)
	if !v.Allowed() && time.Now().After(closing) {
		t.Skip("the machine was too slow to verify before closing time")
	}
	time.Sleep(time.Until(closing))
	f.want(f.redeem(Opened{}, summary, f.want(v, call.Allow).Certificate), call.Deny, call.GroundingWall, call.Precondition)
}

func TestDriftAfterVerifyingStopsTheCall(t *testing.T) {
	f := newFixture(t)
	r := request(f.openTask("alice"), summary)
	certificate := f.want(f.Verify(t.Context(), r), call.Allow).Certificate
	r.Live = Withdrawn
	f.want(f.Redeem(t.Context(), r, certificate), call.Deny, call.GroundingWall, call.ToolDrift)
}
