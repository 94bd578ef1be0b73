package compat

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	"github.com/google/uuid"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/plugins"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/server"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/topdown/builtins"
	"github.com/open-policy-agent/opa/v1/topdown/cache"
)

// A Policy is the user's rule, evaluated in OPA's own store. It is safe for
// concurrent use.
type Policy struct {
	// Close ends the upkeep of its caches. Checks under way are not affected.
	Close func()

	config  *Config
	manager *plugins.Manager
	answers cache.InterQueryCache // of http.send and the like
	values  cache.InterQueryValueCache
	meters  *meters

	mu       sync.Mutex
	compiler *ast.Compiler // the one that query was prepared with
	query    rego.PreparedEvalQuery
}

// New returns the policy that c names. It must be closed.
func New(m *plugins.Manager, c *Config) *Policy {
	ctx, cancel := context.WithCancel(context.Background())
	return &Policy{
		Close:   cancel,
		config:  c,
		manager: m,
		answers: cache.NewInterQueryCacheWithContext(ctx, m.InterQueryBuiltinCacheConfig()),
		values:  cache.NewInterQueryValueCache(ctx, m.InterQueryBuiltinCacheConfig()),
		meters:  newMeters(m.PrometheusRegister(), c),
	}
}

// Check decides a request and writes the decision to OPA's decision log, there
// without the body if private is set. The error is for a request too malformed
// to ask about, which is refused even in a dry run.
func (p *Policy) Check(ctx context.Context, req *authv3.CheckRequest, private bool) (Result, error) {
	info := &server.Info{
		DecisionID: uuid.NewString(), Timestamp: time.Now(),
		Path: p.config.Path, Query: p.config.Query, Metrics: metrics.New(),
	}
	defer p.meters.observe(info.Timestamp)

	var result Result
	var undecided error
	input, malformed := p.config.input(req)
	err := storage.Txn(ctx, p.manager.Store, storage.TransactionParams{}, func(txn storage.Transaction) error {
		info.Txn = txn
		if malformed == nil {
			info.Metrics.Timer(metrics.ServerHandler).Start()
			result, undecided = p.decide(ctx, input, info)
			info.Metrics.Timer(metrics.ServerHandler).Stop()
		}
		if err := errors.Join(malformed, undecided); err != nil {
			info.Error = loggedError{err.Error()}
		}
		return p.log(ctx, info, input, private)
	})
	if malformed != nil {
		p.meters.failed("request_parse_error")
		return Result{}, malformed
	}
	if failure := errors.Join(undecided, err); failure != nil {
		p.meters.failed(reason(undecided))
		p.manager.Logger().WithFields(object{"decision_id": info.DecisionID, "err": failure.Error()}).Error("The Envoy policy gave no decision.")
		result = Result{Status: http.StatusForbidden}
	}
	if p.config.DryRun && !result.Allowed {
		result = Result{Allowed: true, Metadata: result.Metadata}
	}
	if result.Metadata == nil {
		result.Metadata = object{}
	}
	result.Metadata["decision_id"] = info.DecisionID
	return result, nil
}

func (p *Policy) decide(ctx context.Context, input object, info *server.Info) (Result, error) {
	value, err := ast.InterfaceToValue(input)
	if err != nil {
		return Result{}, err
	}
	query, err := p.prepared(ctx, info.Txn)
	if err != nil {
		return Result{}, err
	}
	options := []rego.EvalOption{
		rego.EvalParsedInput(value), rego.EvalTransaction(info.Txn), rego.EvalMetrics(info.Metrics),
		rego.EvalInterQueryBuiltinCache(p.answers), rego.EvalInterQueryBuiltinValueCache(p.values),
		rego.EvalPrintHook(p.manager.PrintHook()),
	}
	var recorded builtins.NDBCache
	if p.manager.GetConfig().NDBuiltinCacheEnabled() {
		recorded = builtins.NDBCache{}
		options = append(options, rego.EvalNDBuiltinCache(recorded))
	}
	results, err := query.Eval(ctx, options...)
	if recorded != nil {
		if answers, err := ast.JSON(recorded.AsValue()); err == nil {
			info.NDBuiltinCache = &answers
		}
	}
	switch {
	case err != nil:
		return Result{}, err
	case len(results) == 0:
		return Result{}, errors.New("undefined decision")
	case len(results) > 1:
		return Result{}, errors.New("multiple evaluation results")
	}
	info.Results = &results[0].Expressions[0].Value
	return readResult(*info.Results)
}

// prepared returns the query, prepared anew whenever OPA's policies change.
func (p *Policy) prepared(ctx context.Context, txn storage.Transaction) (rego.PreparedEvalQuery, error) {
	compiler := p.manager.GetCompiler()
	p.mu.Lock()
	defer p.mu.Unlock()
	if compiler == nil {
		return p.query, errors.New("no policy is loaded yet")
	}
	if compiler != p.compiler {
		query, err := rego.New(
			rego.ParsedQuery(p.config.query), rego.Compiler(compiler), rego.Store(p.manager.Store), rego.Transaction(txn),
			rego.Runtime(p.manager.Info), rego.EnablePrintStatements(p.manager.EnablePrintStatements()),
		).PrepareForEval(ctx)
		if err != nil {
			return query, err
		}
		p.compiler, p.query = compiler, query
	}
	return p.query, nil
}
