package registry

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const (
	maxSchemaErrors = 8
	patternTimeout  = 100 * time.Millisecond
)

// Unusable returns why no call of the tool can be checked, or nil.
func (t *Tool) Unusable() error {
	if _, err := t.input(); err != nil {
		return fmt.Errorf("its input schema is not valid: %w", err)
	}
	if _, err := t.output(); err != nil {
		return fmt.Errorf("its output schema is not valid: %w", err)
	}
	return nil
}

// CheckArguments returns the ways in which arguments do not fit the input schema.
func (t *Tool) CheckArguments(arguments map[string]any) []string {
	if err := t.Unusable(); err != nil {
		return []string{t.ID + " cannot be used: " + err.Error()}
	}
	s, _ := t.input()
	return s.check(arguments)
}

// CheckOutput returns the ways in which a structured result does not fit the
// output schema, if the tool has one.
func (t *Tool) CheckOutput(result any) []string {
	s, err := t.output()
	if err != nil {
		return []string{"the output schema is not valid: " + err.Error()}
	}
	return s.check(result)
}

// HasOutputSchema reports whether the tool says what its results look like.
func (t *Tool) HasOutputSchema() bool {
	s, err := t.output()
	return s != nil || err != nil
}

// schema is a compiled JSON Schema. A nil one accepts everything.
type schema jsonschema.Schema

func compileSchema(document any) (*schema, error) {
	if document == nil {
		return nil, nil
	}
	const url = "groundwall:///schema"
	c := jsonschema.NewCompiler()
	c.DefaultDraft(jsonschema.Draft2020)
	c.UseLoader(jsonschema.SchemeURLLoader{}) // a reference never reads a file or the network
	c.UseRegexpEngine(compilePattern)
	if err := c.AddResource(url, document); err != nil {
		return nil, err
	}
	compiled, err := c.Compile(url)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, errors.New(describe(invalid.Err)[0])
	}
	if unloaded, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, fmt.Errorf("it refers to %s, which is neither inside it nor a known dialect", unloaded.URL)
	}
	return (*schema)(compiled), err
}

func (s *schema) check(v any) (problems []string) {
	if s == nil {
		return nil
	}
	defer func() {
		if r := recover(); r != nil {
			problems = []string{fmt.Sprintf("the schema could not be applied: %v", r)}
		}
	}()
	compiled := (*jsonschema.Schema)(s)
	// A recursive schema with alternatives doubles the work at each level of the
	// value, and validation cannot be stopped. So the walk that can goes first.
	w := walk{steps: baseSteps + stepsPerValue*countValues(v)}
	problem := w.caseVariant(compiled, v, 0)
	if w.steps < 0 {
		return []string{"the value nests the schema's alternatives so deeply that checking it is over the limit of work"}
	}
	if err := compiled.Validate(v); err != nil {
		return describe(err)
	}
	if problem != "" {
		return []string{problem}
	}
	return nil
}

var english = message.NewPrinter(language.English)

// describe returns the innermost causes of a failed validation, sorted.
func describe(err error) []string {
	var problems []string
	for _, cause := range Causes(err) {
		if names, ok := cause.ErrorKind.(*kind.AdditionalProperties); ok {
			slices.Sort(names.Properties)
		}
		problem := fmt.Sprintf("%.300s", cause.ErrorKind.LocalizedString(english))
		if len(cause.InstanceLocation) > 0 {
			problem = fmt.Sprintf("%.120s: %s", strings.Join(cause.InstanceLocation, "."), problem)
		}
		problems = append(problems, problem)
	}
	if len(problems) == 0 {
		return []string{err.Error()}
	}
	slices.Sort(problems)
	if problems = slices.Compact(problems); len(problems) > maxSchemaErrors {
		return append(problems[:maxSchemaErrors], "and "+strconv.Itoa(len(problems)-maxSchemaErrors)+" more")
	}
	return problems
}

// Causes returns the innermost errors of a failed JSON Schema validation.
func Causes(err error) (causes []*jsonschema.ValidationError) {
	failed, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return nil
	}
	if len(failed.Causes) == 0 {
		return []*jsonschema.ValidationError{failed}
	}
	for _, cause := range failed.Causes {
		causes = append(causes, Causes(cause)...)
	}
	return causes
}

// compilePattern prefers Go's regexp, which runs in linear time. Patterns that
// need lookaround or backreferences get an ECMAScript engine with a deadline.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if linear, err := regexp.Compile(pattern); err == nil {
		return linear, nil
	}
	re, err := regexp2.Compile(pattern, regexp2.ECMAScript)
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = patternTimeout
	return backtracking{re}, nil
}

type backtracking struct{ *regexp2.Regexp }

// MatchString panics at the deadline, for [schema.check] to recover: under
// "not", answering false would let the value pass.
func (b backtracking) MatchString(s string) bool {
	matched, err := b.Regexp.MatchString(s)
	if err != nil {
		panic(fmt.Sprintf("pattern %.60q took over %v", b.String(), patternTimeout))
	}
	return matched
}
