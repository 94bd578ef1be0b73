package engine

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/test/cases"
	"github.com/open-policy-agent/opa/v1/test/cases/testdata"
	"github.com/open-policy-agent/opa/v1/util"
)

// unrepeatable matches the builtins that use the network, or give two engines
// two answers. The tests of the tape cover them.
var unrepeatable = regexp.MustCompile(`http\.send|net\.lookup_ip_addr|time\.now_ns|rand\.intn|uuid\.rfc4122|io\.jwt\.encode_sign|"\$ref": *"http`)

// TestOPASuite runs the cases with which OPA specifies Rego: all of them, or one
// in 25 with -short.
func TestOPASuite(t *testing.T) {
	needWasm(t)
	var (
		tally            comparison
		refused, skipped int
	)
	all := opaCases(t)
	for i, c := range all {
		if i%25 != 0 && testing.Short() {
			continue
		}
		p, input, ok := fromOPACase(c)
		if ok {
			_, err := Compile(t.Context(), p, Options{Kind: Interpreter})
			if ok = err == nil; !ok {
				t.Logf("skipped %s: %v", c.Note, err)
			}
		}
		if !ok {
			skipped++
			continue
		}
		t.Run(c.Note, func(t *testing.T) {
			e, err := Compile(t.Context(), p, Options{Kind: Wasm})
			if err != nil {
				refused++
				t.Errorf("refused: %v", err)
				return
			}
			tally.run(t, e, input)
		})
	}
	t.Logf("of %d cases: %+v, refused %d, skipped %d", len(all), tally, refused, skipped)
	if tally.values < 10*(tally.deferred+skipped) {
		t.Error("too few cases were answered on Wasm")
	}
}

func opaCases(t *testing.T) (all []cases.TestCase) {
	files, err := fs.Glob(testdata.V1, "v1/*/*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, file := range files {
		var set cases.Set
		text, err := testdata.V1.ReadFile(file)
		if err == nil {
			err = util.Unmarshal(text, &set)
		}
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, set.Cases...)
	}
	return all
}

// fromOPACase asks for every solution of the case's query, in order.
func fromOPACase(c cases.TestCase) (p Program, input []byte, ok bool) {
	if c.Input != nil {
		input, _ = json.Marshal(*c.Input)
	}
	with := ""
	if c.InputTerm != nil {
		with = " with input as " + *c.InputTerm
	}
	body, err := ast.ParseBody(c.Query)
	if err != nil || unrepeatable.MatchString(c.Query+strings.Join(c.Modules, "")+string(input)) {
		return p, nil, false
	}
	var variables []string
	for _, v := range body.Vars(ast.VarVisitorParams{SkipClosures: true, SkipRefCallHead: true}).Diff(ast.ReservedVars).Sorted() {
		if !v.IsWildcard() {
			variables = append(variables, string(v))
		}
	}
	p.Query = fmt.Sprintf("[solutions | solutions = [[%s] | %s\n]%s\n]", strings.Join(variables, ", "), c.Query, with)
	p.Modules = map[string]string{}
	for i, module := range c.Modules {
		p.Modules[fmt.Sprint(i, ".rego")] = module
	}
	if c.Data != nil {
		p.Data = *c.Data
	}
	return p, input, true
}
