package registry

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

const (
	// A check may take baseSteps, and stepsPerValue for each value that it checks.
	baseSteps, stepsPerValue = 1 << 20, 128
	// maxFailures is how many failures are kept with their causes.
	maxFailures = 100_000
	// maxSchemaParts bounds the time to compile, which grows with its square.
	maxSchemaParts = 20_000

	schemaURL = "groundwall:///schema"
)

// A validator is a compiled schema that checks one value at a time.
//
// A few references can double the work fifty times over, and the library has
// no way to stop. So each subschema is put behind a [meter], which counts, and
// unwinds the check with a panic when it must end.
type validator struct {
	root  *jsonschema.Schema
	rules map[*jsonschema.Schema]*jsonschema.Schema // what is behind each meter

	ctx      context.Context
	steps    int // that are left
	failures int // that are held
}

var (
	errTooMuchWork = errors.New("the value nests the schema's alternatives so deeply that checking it is over the limit of work")
	// errUnlisted stands for every failure past maxFailures.
	errUnlisted = &jsonschema.ValidationError{ErrorKind: &kind.FalseSchema{}}
)

func newValidator(document any) (*validator, error) {
	var anchored []string
	if n := survey(document, "", new([]string)); n > maxSchemaParts {
		return nil, fmt.Errorf("its %d parts are over the limit of %d", n, maxSchemaParts)
	}
	restate(document)
	survey(document, "", &anchored)
	v := &validator{rules: map[*jsonschema.Schema]*jsonschema.Schema{}, ctx: context.Background()}
	c := jsonschema.NewCompiler()
	c.DefaultDraft(jsonschema.Draft2020)
	c.UseLoader(jsonschema.SchemeURLLoader{}) // a reference never reads a file or the network
	c.UseRegexpEngine(v.compilePattern)
	err := c.AddResource(schemaURL, document)
	if err == nil {
		v.root, err = c.Compile(schemaURL)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, errors.New(v.describe(invalid.Err)[0])
	} else if unloaded, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, fmt.Errorf("it refers to %s, which is neither inside it nor a known dialect", unloaded.URL)
	} else if err != nil {
		return nil, err
	}
	roots := []*jsonschema.Schema{v.root}
	for _, pointer := range anchored {
		s, _ := c.Compile(schemaURL + "#" + pointer) // nil if it is data, such as an example
		roots = append(roots, s)
	}
	v.install(roots)
	return v, nil
}

var escapeToken = strings.NewReplacer("~", "~0", "/", "~1")

// survey counts the parts of a document that may be schemas, and finds those
// that a $dynamicRef can reach without naming them.
func survey(part any, pointer string, anchored *[]string) (n int) {
	switch part := part.(type) {
	case bool:
		return 1
	case []any:
		for i, item := range part {
			n += survey(item, pointer+"/"+strconv.Itoa(i), anchored)
		}
	case map[string]any:
		if n++; as[string](part["$dynamicAnchor"]) != "" {
			*anchored = append(*anchored, pointer)
		}
		for key, member := range part {
			n += survey(member, pointer+"/"+url.PathEscape(escapeToken.Replace(key)), anchored)
		}
	}
	return n
}

// install moves the keywords of schemas, and of all that they lead to, behind
// meters. A schema keeps only what references find it by.
func (v *validator) install(schemas []*jsonschema.Schema) {
	for _, s := range schemas {
		if s == nil || v.rules[s] != nil {
			continue
		}
		rules := new(*s)
		for _, field := range reflect.ValueOf(s).Elem().Fields() {
			if field.CanSet() {
				field.SetZero()
			}
		}
		s.DraftVersion, s.Location = rules.DraftVersion, rules.Location
		s.DynamicAnchor, s.RecursiveAnchor = rules.DynamicAnchor, rules.RecursiveAnchor
		s.Extensions, v.rules[s] = []jsonschema.SchemaExt{meter{v, rules}}, rules
		v.install(subschemas(rules))
	}
}

type meter struct {
	*validator
	keywords *jsonschema.Schema
}

// Validate implements [jsonschema.SchemaExt].
func (m meter) Validate(ctx *jsonschema.ValidatorContext, value any) {
	m.step()
	before := m.failures
	switch err := ctx.Validate(m.keywords, value, nil); {
	case err == nil:
		m.failures = before // they were of alternatives
	case before >= maxFailures:
		m.failures = before
		ctx.AddErr(errUnlisted)
	default:
		m.failures++
		ctx.AddErr(err)
	}
}

func (v *validator) step() {
	if v.steps--; v.steps < 0 {
		panic(errTooMuchWork)
	}
	v.heedDeadline()
}

func (v *validator) heedDeadline() {
	if err := v.ctx.Err(); err != nil {
		panic(err)
	}
}

func (v *validator) check(ctx context.Context, value any) (problems []string, err error) {
	steps := baseSteps + stepsPerValue*countValues(value)
	v.ctx, v.steps, v.failures = ctx, steps, 0
	defer func() {
		v.ctx = context.Background()
		switch r := recover(); {
		case r == nil:
		case ctx.Err() != nil:
			problems, err = nil, fmt.Errorf("the check of the schema was stopped: %w", ctx.Err())
		case v.steps < 0:
			problems = []string{errTooMuchWork.Error()}
		default:
			problems = []string{fmt.Sprintf("the schema could not be applied: %v", r)}
		}
	}()
	if err := v.root.Validate(value); err != nil {
		return v.describe(err), nil
	}
	v.steps = steps
	if problem := v.caseVariant([]*jsonschema.Schema{v.root}, value); problem != "" {
		return []string{problem}, nil
	}
	return nil, nil
}

func countValues(v any) int {
	n := 1
	for _, item := range as[[]any](v) {
		n += countValues(item)
	}
	for _, value := range as[map[string]any](v) {
		n += countValues(value)
	}
	return n
}
