package registry

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const maxSchemaErrors = 8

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

// CheckArguments returns the ways in which arguments do not fit the input
// schema. It fails only if ctx ends first.
func (t *Tool) CheckArguments(ctx context.Context, arguments map[string]any) ([]string, error) {
	if err := t.Unusable(); err != nil {
		return []string{t.ID + " cannot be used: " + err.Error()}, nil //nolint:nilerr // it is the answer
	}
	s, _ := t.input()
	return s.check(ctx, arguments)
}

// CheckOutput is [Tool.CheckArguments] for a structured result and the output
// schema, if the tool has one.
func (t *Tool) CheckOutput(ctx context.Context, result any) ([]string, error) {
	s, err := t.output()
	if err != nil {
		return []string{"the output schema is not valid: " + err.Error()}, nil //nolint:nilerr // it is the answer
	}
	return s.check(ctx, result)
}

// HasOutputSchema reports whether the tool says what its results look like.
func (t *Tool) HasOutputSchema() bool {
	s, err := t.output()
	return s != nil || err != nil
}

// schema is a JSON Schema that compiles. A nil one accepts everything.
type schema struct {
	document func() any
	idle     chan *validator
}

func compileSchema(document func() any) (*schema, error) {
	first := document()
	if first == nil {
		return nil, nil
	}
	v, err := newValidator(first)
	if err != nil {
		return nil, err
	}
	s := &schema{document, make(chan *validator, runtime.GOMAXPROCS(0)+1)}
	s.idle <- v
	return s, nil
}

func (s *schema) check(ctx context.Context, value any) (_ []string, err error) {
	if s == nil {
		return nil, nil
	}
	var v *validator
	select {
	case v = <-s.idle:
	default:
		if v, err = newValidator(s.document()); err != nil {
			return nil, err
		}
	}
	defer func() {
		select {
		case s.idle <- v:
		default:
		}
	}()
	return v.check(ctx, value)
}

var english = message.NewPrinter(language.English)

// describe returns the innermost causes of a failed validation, sorted.
func (v *validator) describe(err error) []string {
	var problems []string
	for _, cause := range Causes(err) {
		if v.heedDeadline(); cause == errUnlisted {
			return []string{fmt.Sprintf("the value does not fit the schema in more than %d places", maxFailures)}
		}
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
