package ledger

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// maxDigits bounds the length and the exponent of an amount. Every float64 fits.
const maxDigits = 400

// claim is a record.Claim with its numbers read.
type claim struct {
	record.Claim
	amount, limit decimal.Decimal
}

func parseClaims(claims []record.Claim) ([]claim, error) {
	if len(claims) > maxLinks {
		return nil, fmt.Errorf("it makes over %d claims", maxLinks)
	}
	parsed := make([]claim, len(claims))
	for i, c := range claims {
		amount, goodAmount := parseAmount(c.Amount)
		limit, goodLimit := parseAmount(c.Limit)
		if !goodAmount || !goodLimit || c.Window < 0 {
			return nil, fmt.Errorf("a claim's amount, limit and window must be numbers of at most %d digits, and not negative", maxDigits)
		}
		if err := checkName(c.Key); err != nil {
			return nil, err
		}
		parsed[i] = claim{c, amount, limit}
	}
	return parsed, nil
}

func parseAmount(text string) (decimal.Decimal, bool) {
	if len(text) > maxDigits {
		return decimal.Zero, false
	}
	d, err := decimal.NewFromString(text)
	return d, err == nil && d.Sign() >= 0 && d.Exponent() >= -maxDigits && d.Exponent() <= maxDigits
}

// spending is a row of the claims table. With running totals, the sum over any
// window is the difference of two rows, however many claims lie between. A
// claim dated before an earlier one counts from that one's time: for longer.
type spending struct {
	clock int64
	total decimal.Decimal
}

func (s *spending) scan(scan scanner) error {
	var total string
	err := scan(&s.clock, &total)
	if err == nil {
		s.total, err = parseTotal(total)
	}
	return err
}

// parseTotal refuses an exponent, which no total is written with, and which
// could make a sum of any size.
func parseTotal(text string) (decimal.Decimal, error) {
	total, err := decimal.NewFromString(text)
	if err != nil || strings.ContainsAny(text, "eE-") {
		return decimal.Zero, fmt.Errorf("%w: a budget's total is not a number", ErrDamaged)
	}
	return total, nil
}

func (s spending) after(c claim, at int64) spending {
	return spending{max(s.clock, at), s.total.Add(c.amount)}
}

const (
	selectSpent   = `SELECT clock, total FROM claims WHERE budget = $1 ORDER BY seq DESC LIMIT 1`
	selectExpired = `SELECT clock, total FROM claims WHERE budget = $1 AND clock <= $2 ORDER BY clock DESC, seq DESC LIMIT 1`
)

// spend returns the rows that each entry adds to its budgets, or a *BudgetError.
func spend(t tx, entries []*prepared) ([]map[string]spending, error) {
	rows := make([]map[string]spending, len(entries))
	latest := map[string]*spending{}
	var expired []*spending // for each claim, the last row before its window
	for _, e := range entries {
		for _, c := range e.claims {
			if latest[c.Key] == nil {
				latest[c.Key] = &spending{}
				t.do(latest[c.Key].scan, selectSpent, c.Key)
			}
			before := &spending{}
			expired = append(expired, before)
			if c.Window > 0 && c.Window < math.MaxInt64/int64(time.Second) {
				t.do(before.scan, selectExpired, c.Key, e.time-c.Window*int64(time.Second))
			}
		}
	}
	if len(expired) == 0 {
		return rows, nil
	}
	if err := t.flush(); err != nil {
		return nil, err
	}
	for i, e := range entries {
		rows[i] = map[string]spending{}
		for _, c := range e.claims {
			s := latest[c.Key]
			used := s.total.Sub(expired[0].total)
			if used.Add(c.amount).GreaterThan(c.limit) {
				return nil, &BudgetError{Claim: c.Claim, Used: used.String()}
			}
			*s, expired = s.after(c, e.time), expired[1:]
			rows[i][c.Key] = *s
		}
	}
	return rows, nil
}

// Fits returns a *BudgetError if the claims could not all be spent now. It spends nothing.
func (r *Reader) Fits(ctx context.Context, claims []record.Claim) error {
	parsed, err := parseClaims(claims)
	if err != nil || len(parsed) == 0 {
		return err
	}
	return within(ctx, r.store, reading, func(t tx) error {
		_, err := spend(t, []*prepared{{time: r.now().UnixNano(), claims: parsed}})
		return err
	})
}
