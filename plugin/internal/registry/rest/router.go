package rest

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// A Request is an HTTP request as the service will get it.
type Request struct {
	Method string
	Target string // path and query, undecoded
	Header http.Header
	Body   []byte
	// Unseen, if not nil, says why an empty Body does not prove that the
	// request has none. It is the error for an operation that takes a body.
	Unseen error
}

// ErrNoOperation means that no pinned operation has a request's method and path.
var ErrNoOperation = errors.New("no pinned operation matches")

// overrides are headers that make common frameworks run another operation than
// the one that the request line names.
var overrides = []string{"X-Http-Method-Override", "X-Http-Method", "X-Method-Override", "X-Original-Url", "X-Rewrite-Url"}

// A Router reads requests as calls of one service's operations. It is safe for
// concurrent use.
type Router struct {
	routes map[string][]*operation // by method, the more concrete first
	// slashes says that some variable of the service takes them, so that it tells %2F from a separator.
	slashes bool
}

// operation is the "operation" key of a definition.
type operation struct {
	Method      string      `json:"method"`
	Path        string      `json:"path"`
	Parameters  []parameter `json:"parameters"`
	Body        []string    `json:"body"`
	Credentials []string    `json:"credentials"`

	tool      string
	template  template
	arguments shape
}

// NewRouter returns a router for those of the definitions that came from
// [Definitions], or nil if there are none.
func NewRouter(definitions []map[string]any) (*Router, error) {
	var r *Router
	for _, definition := range definitions {
		if definition["operation"] == nil {
			continue
		}
		schema := definition["inputSchema"]
		op := &operation{tool: firstText(definition["name"]), arguments: shapeOf(schema, schema)}
		err := canon.Bind(definition["operation"], op)
		if err == nil {
			op.template, err = parseTemplate(op.Path, op.Parameters)
		}
		if err != nil {
			return nil, fmt.Errorf("operation of %s: %w", op.tool, err)
		}
		if r == nil {
			r = &Router{routes: map[string][]*operation{}}
		}
		r.routes[op.Method] = append(r.routes[op.Method], op)
		r.slashes = r.slashes || slices.ContainsFunc(op.template, func(s segment) bool { return s.slashes })
	}
	if r != nil {
		for _, ops := range r.routes {
			slices.SortStableFunc(ops, func(a, b *operation) int { return a.template.compare(b.template) })
		}
	}
	return r, nil
}

// Read returns the name of the tool that req calls, and its arguments. With an
// error, the name is still given if the operation was found.
func (r *Router) Read(req Request) (tool string, arguments map[string]any, err error) {
	if strings.Contains(req.Target, "#") {
		return "", nil, errors.New("the URL has a fragment")
	}
	for _, name := range overrides {
		if len(req.Header.Values(name)) > 0 {
			return "", nil, fmt.Errorf("header %s could make the service run another operation", name)
		}
	}
	text, query, _ := strings.Cut(req.Target, "?")
	p, err := parsePath(text, r.slashes)
	if err != nil {
		return "", nil, err
	}
	op, fitted, err := r.find(req.Method, p)
	if err != nil {
		return "", nil, err
	}
	if divided := p.divided(); len(divided.raw) > len(p.raw) {
		if other, _, err := r.find(req.Method, divided); !errors.Is(err, ErrNoOperation) && (err != nil || other != op && !other.template.resembles(p)) {
			return op.tool, nil, errors.New("with its escaped slashes read as separators, the path fits another operation")
		}
	}
	variables, err := op.template.bind(fitted)
	if err != nil {
		return op.tool, nil, err
	}
	if arguments, err = op.readParameters(variables, query, req.Header); err != nil {
		return op.tool, nil, err
	}
	if err := op.readBody(req, arguments); err != nil {
		return op.tool, nil, err
	}
	// What came as text gets the checks of any other call: keys, size and depth.
	encoded, err := canon.Marshal(arguments)
	if err == nil {
		_, err = canon.Parse(encoded)
	}
	if err != nil {
		return op.tool, nil, err
	}
	return op.tool, arguments, nil
}

// find returns the operation that a path fits best, and the path in its segments.
func (r *Router) find(method string, p path) (best *operation, fitted path, _ error) {
	for _, op := range r.routes[method] {
		candidate, spans := op.template.spanning(p)
		switch {
		case !op.template.resembles(candidate):
		case best == nil, !spans && len(best.template) > len(p.raw): // an empty variable is the last resort
			best, fitted = op, candidate
		case best.template.compare(op.template) == 0:
			return nil, path{}, fmt.Errorf("the path fits both %s and %s", best.tool, op.tool)
		}
	}
	if best == nil {
		return nil, path{}, ErrNoOperation
	}
	return best, fitted, nil
}
