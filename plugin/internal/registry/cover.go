package registry

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	removing  = regexp.MustCompile(`(^|_)(delete|remove|rm|rmdir|unlink|trash)(_|$)`)
	moving    = regexp.MustCompile(`(^|_)(move|rename|mv)(_|$)`)
	searching = regexp.MustCompile(`(^|_)(search|grep)(_|$)`)
	arriving  = regexp.MustCompile(`(^|_)(destination|dest|dst|target|to|new)(_|$)`)
)

// pathKeys are the keys of the section files that name arguments.
var pathKeys = []string{"reads", "writes", "removes", "lists", "searches", "globs", "patches"}

// coverServer applies a contract for the whole server, which may be nil. A section
// that covers no tool is a problem, since its author takes something to be confined.
func coverServer(server string, tools []*Tool, shared, toolspecs map[string]any) error {
	var problems []error
	covered := map[string]bool{}
	for _, tool := range tools {
		for t := tool; t != nil; t = t.Previous {
			if spec := as[map[string]any](toolspecs[t.Name]); spec["pinned"] == t.ManifestHash {
				t.specified = as[map[string]any](spec["arguments"])
			}
			if err := t.cover(shared); err != nil {
				problems = append(problems, Problemf([]string{"tools", server, "contract"}, "it cannot cover %s: %v; give that tool a contract of its own", t.ID, err))
			}
			for key := range t.Review.Contract {
				covered[key] = true
			}
		}
	}
	for _, kind := range []string{kindPath, kindURL} {
		if key := sections[kind]; shared[key] != nil && !covered[key] && problems == nil {
			problems = append(problems, Problemf([]string{"tools", server, "contract", key},
				"no tool of %s has an argument that holds a %s; name one under its tool's arguments, with kind: %[2]s", server, kind))
		}
	}
	return errors.Join(problems...)
}

// cover gives the tool each section of its server's contract that it has
// arguments for, unless it has that section itself.
func (t *Tool) cover(shared map[string]any) error {
	if shared == nil {
		return nil
	}
	own := t.Review.Contract
	if (shared["files"] == nil || own["files"] != nil) && (shared["web"] == nil || own["web"] != nil) {
		return nil
	}
	found, err := t.reach()
	if err != nil {
		return err
	}
	contract := map[string]any{}
	for _, kind := range []string{kindPath, kindURL} {
		key := sections[kind]
		section := maps.Clone(as[map[string]any](shared[key]))
		if section == nil || own[key] != nil {
			continue
		}
		for _, name := range found[kind] {
			if strings.HasPrefix(name, unnameable) || strings.Count(name, "*") > 1 {
				return fmt.Errorf("no contract can name its argument %q", strings.TrimPrefix(name, unnameable))
			}
			use := t.use(kind, name)
			section[use], contract[key] = append(as[[]any](section[use]), name), section
		}
		if contract[key] != nil {
			t.Inherited = append(t.Inherited, key)
		}
	}
	if len(contract) == 0 {
		return nil
	}
	if shared["review"] != nil {
		contract["review"] = shared["review"]
	}
	maps.Copy(contract, own)
	t.Review.Contract = contract
	return t.hashReview()
}

// use returns the key under which a section names the argument.
func (t *Tool) use(kind, argument string) string {
	switch name := snake(t.Name); {
	case kind == kindURL:
		return "url"
	case t.ReadOnly && searching.MatchString(name):
		return "searches"
	case t.ReadOnly:
		return "reads"
	case removing.MatchString(name), moving.MatchString(name) && !arriving.MatchString(snake(argument)):
		return "removes"
	}
	return "writes"
}

// Gaps returns a sentence for each path or URL that no contract checks, in a
// tool whose server has another that is confined.
func (r *Registry) Gaps() (gaps []string) {
	confined := map[[2]string]string{}
	for _, t := range slices.Backward(r.tools) {
		for _, key := range sections {
			if t.Review.Contract[key] != nil {
				confined[[2]string{t.Server, key}] = t.Name
			}
		}
	}
	for _, t := range r.tools {
		for _, kind := range []string{kindPath, kindURL} {
			key := sections[kind]
			if other := confined[[2]string{t.Server, key}]; other != "" {
				if open := t.unchecked(kind); len(open) > 0 {
					gaps = append(gaps, fmt.Sprintf("no %s contract checks %s of %s, though %s has one; a contract at the top of the server's review covers every tool",
						key, strings.Join(open, " and "), t.ID, other))
				}
			}
		}
	}
	return gaps
}

func (t *Tool) unchecked(kind string) []string {
	found, _ := t.reach() // then it has no gap that we can name
	section := as[map[string]any](t.Review.Contract[sections[kind]])
	var named []any
	for _, key := range slices.Concat(pathKeys, []string{"url", "directory"}) {
		named = append(append(named, section[key]), as[[]any](section[key])...)
	}
	return slices.DeleteFunc(found[kind], func(name string) bool {
		return slices.ContainsFunc(named, func(entry any) bool {
			return as[string](entry) == name || as[string](as[map[string]any](entry)["argument"]) == name
		})
	})
}
