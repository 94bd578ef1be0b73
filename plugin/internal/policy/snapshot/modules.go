package snapshot

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// In Rego a misspelt name is undefined, and an undefined deny rule allows. So
// the names by which the gate finds rules, and those by which rules find their
// input, are checked here.
var (
	contractRules = []string{"deny", "review", "deny_result", "freeze", "claims"}
	approvalRules = []string{"deny"}
)

// used returns the part of the source that joins a snapshot, and the names of
// the packages below groundwall.shared.
func (s *Source) used(tools *registry.Registry) (used part, shared []any, _ error) {
	if len(tools.Tools()) == 0 && !s.MayBeUnpinned {
		return part{}, nil, fmt.Errorf("%s pins no tools\nhint: run groundwall pin", s.Name)
	}
	used, shared = part{map[string]string{}, map[string]any{}}, []any{}
	var problems []error
	var modules []module
	for _, name := range slices.Sorted(maps.Keys(s.Modules)) {
		parsed, err := ast.ParseModule(s.path(name), s.Modules[name])
		if err != nil {
			problems = append(problems, err)
			continue
		}
		m := module{parsed, names(parsed.Package.Path)[1:]}
		switch {
		case isTest(name):
		case slices.Contains(s.Roots(), m.path[0]):
			used.Modules[name] = s.Modules[name]
			modules = append(modules, m)
		case strings.HasPrefix(name, root+"/"):
			problems = append(problems, fault(m.Package, "a package in this folder must start with %q", root))
		}
	}
	present := map[string]bool{root: true, root + ".settings": true}
	for _, name := range s.Roots() {
		if v, ok := s.Data[name]; ok {
			used.Data[name], present[name] = v, true
		}
	}
	for key := range object(s.Data, root) {
		present[root+"."+key] = true
	}
	for _, m := range modules {
		present[m.path[0]], present[strings.Join(m.path[:min(2, len(m.path))], ".")] = true, true
		if m.in("shared") && len(m.path) == 3 && !slices.Contains(shared, any(m.path[2])) {
			shared = append(shared, m.path[2])
		}
	}
	if s.ejected() && !present[root+".gate"] {
		problems = append(problems, registry.Problemf([]string{"settings", "ejected"}, "the bundle has no groundwall/gate of its own"))
	}
	for _, m := range modules {
		problems = append(problems, s.checkModule(m, tools, present))
	}
	return used, shared, errors.Join(problems...)
}

type module struct {
	*ast.Module
	path []string // of the package, without "data"
}

func (m module) in(folder string) bool {
	return len(m.path) > 1 && m.path[0] == root && m.path[1] == folder
}

func (s *Source) checkModule(m module, tools *registry.Registry, present map[string]bool) error {
	var tool *registry.Tool
	var public []string
	switch {
	case m.path[0] != root:
	case m.in("gate") && s.ejected():
		return nil
	case m.in("gate"):
		return fault(m.Package, "groundwall.gate cannot be added to; take it whole with groundwall init --eject")
	case m.in("contracts") && len(m.path) == 4:
		var err error
		id := m.path[2] + "/" + m.path[3]
		if tool, err = tools.Lookup(id); err != nil || tool.ID != id {
			var ids []string
			for _, t := range tools.Tools() {
				ids = append(ids, t.ID)
			}
			return fault(m.Package, "no tool %s is pinned%s", id, registry.Nearest(id, slices.Values(ids)))
		}
		public = contractRules
	case m.in("shared") && len(m.path) <= 3:
		public = contractRules
	case m.in("approvals") && len(m.path) == 2:
		public = approvalRules
	case len(m.path) == 1 || slices.Contains(reserved, m.path[1]) || misspelling(m.path[1]) != "" || m.defines("deny", "review", "deny_result"):
		return fault(m.Package, "the gate does not read this package; it reads groundwall.contracts.SERVER.TOOL, "+
			"groundwall.shared, groundwall.shared.NAME and groundwall.approvals")
	}
	return errors.Join(m.checkRules(public), m.checkData(present), m.checkInput(tool, public != nil))
}

func (m module) defines(rules ...string) bool {
	return slices.ContainsFunc(m.Rules, func(r *ast.Rule) bool { return slices.Contains(rules, names(r.Head.Ref())[0]) })
}

func (m module) checkRules(public []string) error {
	var problems []error
	for _, rule := range m.Rules {
		switch name := names(rule.Head.Ref())[0]; {
		case slices.Contains(public, name):
			if rule.Head.RuleKind() != ast.MultiValue || len(rule.Head.Ref()) > 1 {
				problems = append(problems, fault(rule, "%s must be a set: write `%s contains … if`", name, name))
			}
		case public != nil && !strings.HasPrefix(name, "_") && len(rule.Head.Args) == 0:
			problems = append(problems, fault(rule, "the gate does not read a rule named %q%s; it reads %s, and helpers start with _",
				name, registry.Nearest(name, slices.Values(public)), strings.Join(public, ", ")))
		}
	}
	return errors.Join(problems...)
}

// checkData refuses references to data that the snapshot does not hold.
func (m module) checkData(present map[string]bool) (err error) {
	m.refs("data", func(ref ast.Ref, path []string) {
		switch {
		case len(path) == 0:
		case !present[path[0]]:
			err = errors.Join(err, fault(ref[0], "data.%s is not in the snapshot; name that root under `roots` in the settings", path[0]))
		case path[0] != root || len(path) == 1:
		case path[1] == "gate" || slices.Contains(hostOnly, path[1]):
			err = errors.Join(err, fault(ref[0], "contracts cannot read data.groundwall.%s; the called tool is input.tool", path[1]))
		case !present[root+"."+path[1]]:
			err = errors.Join(err, fault(ref[0], "the bundle has no data.groundwall.%s", path[1]))
		}
	})
	return err
}

// checkInput refuses references to input that the gate never gives.
func (m module) checkInput(tool *registry.Tool, read bool) (err error) {
	m.refs("input", func(ref ast.Ref, path []string) {
		switch {
		case !read || len(path) == 0:
		case !isInputKey(path[0]):
			err = errors.Join(err, fault(ref[0], "there is no input.%s; a contract reads input.arguments, input.tool, input.task and input.result", path[0]))
		case len(path) > 1 && inputFields(path[0]) != nil && inputFields(path[0])[path[1]] == nil:
			err = errors.Join(err, fault(ref[0], "there is no input.%s.%s%s", path[0], path[1], registry.Nearest(path[1], maps.Keys(inputFields(path[0])))))
		case tool != nil && path[0] == "arguments" && len(path) > 1:
			if problem := unknownArgument(tool, path[1]); problem != "" {
				err = errors.Join(err, fault(ref[0], "%s", problem))
			}
		}
	})
	return err
}

// refs visits each reference that starts with head, with its constant path.
func (m module) refs(head string, visit func(ref ast.Ref, path []string)) {
	each := func(ref ast.Ref) bool {
		if path := names(ref); path[0] == head {
			visit(ref, path[1:])
		}
		return false
	}
	for _, imported := range m.Imports {
		ast.WalkRefs(imported, each)
	}
	for _, rule := range m.Rules {
		ast.WalkRefs(rule, each)
	}
}

// names returns the head of a reference, and the strings that follow it.
func names(ref ast.Ref) []string {
	path := []string{ref[0].String()}
	for _, term := range ref[1:] {
		name, ok := term.Value.(ast.String)
		if !ok {
			break
		}
		path = append(path, string(name))
	}
	return path
}

func fault(at interface{ Loc() *ast.Location }, format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	if loc := at.Loc(); loc != nil {
		message = fmt.Sprintf("%s:%d: %s", loc.File, loc.Row, message)
	}
	return errors.New(message)
}
