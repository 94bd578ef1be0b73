package builtin

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/open-policy-agent/opa/v1/types"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/effect/dryrun"
	"github.com/groundwall/groundwall/plugin/internal/effect/prove"
)

// Verifiers are the solver and the databases that contracts may consult.
type Verifiers struct {
	config config.Verifiers
	solver *prove.Solver

	mu        sync.Mutex
	databases map[string]*dryrun.Database
}

// NewVerifiers returns verifiers that connect on first use.
func NewVerifiers(c config.Verifiers) *Verifiers {
	return &Verifiers{config: c, solver: prove.NewSolver(c.Z3, c.Timeout), databases: map[string]*dryrun.Database{}}
}

// Close lets go of every connection and process.
func (v *Verifiers) Close() {
	v.solver.Close()
	v.mu.Lock()
	defer v.mu.Unlock()
	for name, db := range v.databases {
		db.Close()
		delete(v.databases, name)
	}
}

var errNoVerifiers = errors.New("the solver and the databases are only at hand inside the gate")

func (v *Verifiers) database(name string) (*dryrun.Database, error) {
	if v == nil {
		return nil, errNoVerifiers
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if db, ok := v.databases[name]; ok {
		return db, nil
	}
	url := v.config.URL(name)
	if url == "" {
		return nil, fmt.Errorf("no connection is set for the database %q; set verifiers.database, or add it to verifiers.databases", name)
	}
	db, err := dryrun.Open(url, v.config.Timeout)
	if err != nil {
		return nil, fmt.Errorf("the database %q: %w", name, err)
	}
	v.databases[name] = db
	return db, nil
}

var verifierBuiltins = []entry{
	{
		name:        "groundwall.prove",
		description: "Proves that SQL keeps its tables' scopes and invariants, or gives a counterexample.",
		signature:   types.NewFunction(types.Args(types.Named("problem", anyObject)), types.Named("answer", anyObject)),
		purity:      recorded,
		answer: func(ctx context.Context, scene *Scene, args []any) (any, error) {
			var problem prove.Problem
			if err := canon.Bind(args[0], &problem); err != nil {
				return nil, err
			}
			if scene.Verifiers == nil {
				return prove.Answer{Result: prove.Unavailable, Reason: errNoVerifiers.Error()}, nil
			}
			return scene.Verifiers.solver.Prove(ctx, problem), nil
		},
	},
	{
		name:        "groundwall.dry_run",
		description: "Runs SQL on a named database in a transaction that is rolled back, and returns what changed.",
		signature:   types.NewFunction(types.Args(types.Named("database", types.S), types.Named("request", anyObject)), types.Named("report", anyObject)),
		purity:      volatile,
		answer: func(ctx context.Context, scene *Scene, args []any) (any, error) {
			var request dryrun.Request
			if err := canon.Bind(args[1], &request); err != nil {
				return nil, err
			}
			name, _ := args[0].(string)
			db, err := scene.Verifiers.database(name)
			if err != nil {
				return dryrun.Report{Result: dryrun.Unavailable, Reason: err.Error(), Rows: map[string]int64{}, Orphans: []string{}}, nil
			}
			return db.Run(ctx, request), nil
		},
	},
}
