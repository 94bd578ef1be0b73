package gate

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// maxExponent keeps exact sums small: an amount lies within 10^±maxExponent.
const maxExponent = 60

// A claim is a demand of the policy that has been checked.
type claim struct {
	name, key     string
	amount, limit decimal.Decimal
	window        time.Duration
	perTask       bool
}

// claim takes on the policy's demands. Several on one budget add up, under the lowest limit.
func (t *trial) claim(demands []record.Demand) {
	for _, demand := range demands {
		c, err := readDemand(t.gate.ledger.Origin(), demand)
		if err != nil {
			t.refuse(call.Budget, "budget", "budget_claim", fmt.Sprintf("budget %s: %v", demand.Name, err))
			return
		}
		c.perTask = reflect.DeepEqual(demand.Scope, []any{"task", t.history.budgetOwner()})
		if i := slices.IndexFunc(t.claims, func(other claim) bool { return other.key == c.key }); i >= 0 {
			t.claims[i].amount, t.claims[i].limit = t.claims[i].amount.Add(c.amount), decimal.Min(t.claims[i].limit, c.limit)
		} else {
			t.claims = append(t.claims, c)
		}
	}
}

func readDemand(origin string, d record.Demand) (c claim, err error) {
	c.name = d.Name
	if c.amount, err = readAmount("amount", d.Amount.String()); err != nil {
		return c, err
	}
	if c.limit, err = readAmount("limit", d.Limit.String()); err != nil {
		return c, err
	}
	if d.Window != "" {
		if c.window, err = time.ParseDuration(d.Window); err != nil || c.window < time.Second {
			return c, fmt.Errorf("the window %q is not a duration of 1s or more", d.Window)
		}
	}
	// The key stays in the leaf for good, so it must not spell out a principal.
	c.key, err = canon.Hash([]any{origin, d.Name, d.Scope, c.window.String()})
	return c, err
}

func readAmount(what, text string) (decimal.Decimal, error) {
	d, err := decimal.NewFromString(text)
	if err != nil || d.IsNegative() || d.Exponent() < -maxExponent || int(d.Exponent())+d.NumDigits() > maxExponent {
		return d, fmt.Errorf("the %s must be a number, zero or more, of at most %d digits", what, maxExponent)
	}
	return d, nil
}

func (t *trial) ledgerClaims() (claims []record.Claim) {
	for _, c := range t.claims {
		claims = append(claims, record.Claim{
			Key: c.key, Amount: c.amount.String(), Limit: c.limit.String(), Window: int64(c.window.Seconds()), PerTask: c.perTask,
		})
	}
	return claims
}

// checkBudgets refuses a call whose claims could not be granted now. It spends nothing.
func (t *trial) checkBudgets(ctx context.Context) {
	if len(t.claims) == 0 {
		return
	}
	err := t.gate.ledger.Fits(ctx, t.ledgerClaims())
	if spent, ok := errors.AsType[*ledger.BudgetError](err); ok {
		t.refuseBudget(spent)
	} else {
		t.fail(err)
	}
}

func (t *trial) refuseBudget(spent *ledger.BudgetError) {
	c := t.claims[slices.IndexFunc(t.claims, func(c claim) bool { return c.key == spent.Claim.Key })]
	message := fmt.Sprintf("budget %s allows %s", c.name, c.limit)
	if c.window > 0 {
		message += " in " + c.window.String()
	}
	t.refuse(call.Budget, "budget", "budget_spent", fmt.Sprintf("%s; %s is used, and this call needs %s", message, spent.Used, c.amount))
}
