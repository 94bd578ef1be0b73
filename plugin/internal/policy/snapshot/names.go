package snapshot

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// checkBudgets refuses a budget that names a tool, tag or argument that is not
// there, and so would limit nothing.
func checkBudgets(data map[string]any, tools *registry.Registry) error {
	var problems []error
	ids, tags := map[string]bool{}, map[string]bool{}
	for _, tool := range tools.Tools() {
		ids[tool.ID] = true
		for _, tag := range tool.Review.Tags {
			tags[tag] = true
		}
		for i, budget := range tool.Review.Budgets {
			at := []string{"tools", tool.Server, "tools", tool.Name, "budgets", strconv.Itoa(i)}
			if object(budget)["tools"] != nil || object(budget)["tags"] != nil {
				problems = append(problems, registry.Problemf(at, "a budget over several tools belongs in the settings"))
			}
			if sum, ok := object(budget)["sum"].(string); ok {
				if problem := unknownArgument(tool, strings.Split(sum, ".")[0]); problem != "" {
					problems = append(problems, registry.Problemf(append(at, "sum"), "%s", problem))
				}
			}
		}
	}
	shared, _ := object(data, "settings")["budgets"].([]any)
	for i, budget := range shared {
		for key, known := range map[string]map[string]bool{"tools": ids, "tags": tags} {
			for _, name := range texts(object(budget)[key]) {
				if !known[name] {
					problems = append(problems, registry.Problemf([]string{"settings", "budgets", strconv.Itoa(i), key},
						"%q is not among the pinned tools or their tags%s", name, registry.Nearest(name, maps.Keys(known))))
				}
			}
		}
	}
	return errors.Join(problems...)
}

// unknownArgument says so if tool declares its arguments, and name is not one.
func unknownArgument(tool *registry.Tool, name string) string {
	schema := tool.InputSchema()
	declared := object(schema, "properties")
	for _, open := range []string{"allOf", "anyOf", "oneOf", "$ref", "patternProperties", "if"} {
		if schema[open] != nil {
			return ""
		}
	}
	if _, ok := declared[name]; ok || len(declared) == 0 {
		return ""
	}
	return tool.ID + " has no argument " + strconv.Quote(name) + registry.Nearest(name, maps.Keys(declared))
}

// checkToolSettings refuses a threshold or an exception that names a tool or an argument which is not there.
func checkToolSettings(settings map[string]any, tools *registry.Registry) error {
	var problems []error
	byID := map[string]*registry.Tool{}
	for _, tool := range tools.Tools() {
		byID[tool.ID] = tool
	}
	pinned := func(id string, at ...string) bool {
		if byID[id] == nil {
			problems = append(problems, registry.Problemf(at, "no pinned tool has the id %q%s", id, registry.Nearest(id, maps.Keys(byID))))
		}
		return byID[id] != nil
	}
	for _, id := range slices.Sorted(maps.Keys(object(settings, "thresholds", "tools"))) {
		pinned(id, "settings", "thresholds", "tools", id)
	}
	for _, id := range slices.Sorted(maps.Keys(object(settings, "exceptions"))) {
		if !pinned(id, "settings", "exceptions", id) {
			continue
		}
		arguments := object(settings, "exceptions", id, "arguments")
		for _, name := range slices.Sorted(maps.Keys(arguments)) {
			at := []string{"settings", "exceptions", id, "arguments", name}
			outer, _, nested := strings.Cut(name, ".")
			if problem := unknownArgument(byID[id], outer); problem != "" {
				problems = append(problems, registry.Problemf(at, "%s", problem))
			} else if nested && object(arguments, name)["usual"] != nil {
				problems = append(problems, registry.Problemf(at, "only a whole argument can have usual values, and %q is a part of one", name))
			}
			for _, source := range texts(object(arguments, name)["from"]) {
				pinned(source, append(at, "from")...)
			}
		}
	}
	return errors.Join(problems...)
}
