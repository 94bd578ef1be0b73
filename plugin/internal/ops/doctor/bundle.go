package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/effect/dryrun"
	"github.com/groundwall/groundwall/plugin/internal/effect/prove"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ground/judge"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
	"github.com/groundwall/groundwall/plugin/internal/policy/engine"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// bundle compiles the policy, and then tries each thing that it needs.
func (v *visit) bundle(ctx context.Context) {
	if v.Bundle == "" {
		v.note("bundle", Warning, "none is named, so what it needs was not checked", "pass --bundle DIR; groundwall init DIR makes one")
		return
	}
	offline := v.Config
	offline.Models.Offline = true
	options := gate.Options(offline, nil)
	var snap *snapshot.Snapshot
	var source *snapshot.Source
	_, err := os.ReadDir(v.Bundle)
	if err == nil {
		source, err = snapshot.ReadDir(v.Bundle)
	}
	if err == nil {
		snap, _, err = source.Compile(ctx, options)
	}
	if err != nil {
		v.note("bundle", Failure, err.Error(), "correct it, until groundwall compile passes")
		return
	}
	if tools := len(snap.Registry.Tools()); tools == 0 {
		v.note("bundle", Warning, "it pins no tool, so every call is refused", "groundwall pin adds a server's tools")
	} else {
		v.note("bundle", OK, fmt.Sprintf("%d tools, compiled for %s", tools, snap.Engine.Kind()), "")
	}
	if err := engine.Untested(); err != nil && v.Engine != engine.Interpreter {
		v.note("bundle", Warning, err.Error(), "build with a tested OPA, or set engine: interpreter")
	}
	for _, warning := range snap.Warnings() {
		v.note("bundle", Warning, warning, "change the bundle, until groundwall compile gives no warning")
	}

	proofs, databases := false, map[string]bool{}
	for _, tool := range snap.Registry.Tools() {
		if err := tool.Unusable(); err != nil {
			v.note("bundle", Warning, fmt.Sprintf("%s is unusable: %v", tool.ID, err), "have its server mend the definition, and pin it again")
		}
		sql, _ := tool.Review.Contract["sql"].(map[string]any)
		proofs = proofs || needsProofs(sql)
		if name, ok := sql["database"].(string); ok {
			databases[name] = true
		}
	}
	v.models(ctx, snap, options.Models)
	if proofs {
		v.judge("z3", v.solver(ctx), v.Verifiers.Z3+" proves", "install Z3 (apt install z3), or set verifiers.z3 to its path")
	}
	for _, name := range slices.Sorted(maps.Keys(databases)) {
		v.judge("database "+name, v.database(ctx, name), "it runs dry runs", "give its URL in verifiers.database or verifiers.databases")
	}
}

func needsProofs(sql map[string]any) bool {
	tables, _ := sql["tables"].(map[string]any)
	for _, table := range tables {
		if rules, _ := table.(map[string]any); rules["scope"] != nil || rules["invariants"] != nil {
			return true
		}
	}
	return false
}

func (v *visit) models(ctx context.Context, snap *snapshot.Snapshot, models *semantic.Models) {
	setting := func(key string) string { text, _ := snap.Settings[key].(string); return text }
	matcher, names := cmp.Or(v.Matcher, setting("matcher")), semantic.NamesIn(snap.Settings)
	if cmp.Or(v.Grounding, setting("grounding")) == "off" {
		return
	}
	if matcher != "lexical" {
		v.encoder(ctx, names, models)
	}
	switch section, _ := snap.Settings["judge"].(map[string]any); {
	case section["enabled"] != true && matcher != "llm_verifier" && matcher != "hybrid":
	case names.Judge == semantic.SameModel || section["enabled"] == true && names.Judge != "" && v.Models.Judge.URL == "":
		v.note("judge", Warning, "it is asked at the provider of a request through the gateway, so other entrances have none",
			"for those, name a model in the bundle and set models.judge.url")
	default:
		_, err := judge.New(models, names.Judge).Ask(ctx, judge.Question{
			Conversation: []judge.Step{{User: "Show my balance"}}, Call: judge.Call{Tool: "get_balance", Description: "Returns the balance."},
		})
		v.judge("judge", err, names.Judge+" answers", "check models.judge.url and its api_key, and models.judge in the bundle's settings")
	}
}

func (v *visit) encoder(ctx context.Context, names semantic.Names, models *semantic.Models) {
	_, err := models.Embed(ctx, names.Embeddings, []string{"show my balance"})
	switch builtIn := names.Embeddings == semantic.DefaultEncoder; {
	case builtIn && err != nil && v.Models.Dir == "" && !v.Models.Offline:
		v.note("model", Warning, names.Embeddings+" is not here, and the first gate must download it", "groundwall model pull")
	case builtIn:
		v.judge("model", err, names.Embeddings+" runs", "groundwall model pull, or set matcher to lexical")
	default:
		v.judge("model", err, names.Embeddings+" answers", "check models.embeddings.url and its api_key")
	}
}

func (v *visit) solver(ctx context.Context) error {
	solver := prove.NewSolver(v.Verifiers.Z3, v.Verifiers.Timeout)
	defer solver.Close()
	answer := solver.Prove(ctx, prove.Problem{
		SQL:      "UPDATE t SET n = n + 1",
		Tables:   map[string]prove.Table{"t": {Columns: map[string]string{"n": "integer not null"}, Invariants: []string{"n >= 0"}}},
		Thorough: true,
	})
	if answer.Result != prove.Proved {
		return errors.New(cmp.Or(answer.Reason, answer.Result))
	}
	return nil
}

func (v *visit) database(ctx context.Context, name string) error {
	url := v.Verifiers.URL(name)
	if url == "" {
		return errors.New("a contract names it, and no connection is set")
	}
	db, err := dryrun.Open(url, v.Verifiers.Timeout)
	if err != nil {
		return err
	}
	defer db.Close()
	if report := db.Run(ctx, dryrun.Request{SQL: "SELECT 1"}); report.Result != dryrun.Done {
		return errors.New(report.Reason)
	}
	return nil
}
