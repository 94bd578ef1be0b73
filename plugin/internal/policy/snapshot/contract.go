package snapshot

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/effect/files"
	"github.com/groundwall/groundwall/plugin/internal/effect/prove"
	"github.com/groundwall/groundwall/plugin/internal/effect/shell"
	"github.com/groundwall/groundwall/plugin/internal/effect/web"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// argumentKeys are the keys of a contract whose values name arguments.
var argumentKeys = strings.Fields(`api.method shell.command sql.statement sql.parameters web.url web.body web.method web.unscanned
	files.reads files.writes files.removes files.lists files.searches files.globs files.patches`)

// checkContract refuses a declarative contract that names what its tool lacks,
// or that would check nothing where its author meant it to. The contract's shape
// has been checked against schemas/contract.json.
func checkContract(tool *registry.Tool) error {
	if tool.Review.Contract == nil {
		return nil
	}
	c := &contractCheck{tool: tool, schema: tool.InputSchema()}
	for _, key := range argumentKeys {
		if !c.inherits(key) { // then the names are from the schema itself
			c.each(key, c.argument)
		}
	}
	for _, key := range []string{"files.directory", "api.token.from"} {
		c.each(key, func(entry any) error { return c.argument(object(entry)["argument"]) })
	}
	anywhere := files.Base{Home: "/"}
	c.eachText("files.sandbox files.readable files.listable files.home files.work files.temp", func(folder string) error {
		if names := strings.Split(path.Clean(folder), "/"); strings.Contains(names[len(names)-1], "*") ||
			slices.ContainsFunc(names, func(name string) bool { return name != "*" && strings.Contains(name, "*") }) {
			return errors.New("a folder has no wildcards, but /*/ for any one name on the way: it covers all that is below it")
		}
		_, err := anywhere.Outside(nil, []string{folder})
		return err
	})
	c.eachText("files.protected files.read_only", func(place string) error {
		if _, err := anywhere.Touching(nil, []string{place}); err != nil {
			return errors.New("a place starts with /, with ~/, or with **/ for any folder")
		}
		return nil
	})
	c.eachText("files.sandbox files.readable files.protected files.read_only", func(place string) error {
		if strings.HasPrefix(place, "~") && c.value("files.home") == nil {
			return errors.New("~ needs files.home")
		}
		return nil
	})
	c.eachText("web.allow web.block", func(site string) error {
		_, err := web.ParseEntry(site)
		return err
	})
	c.eachText("shell.programs", checkProgram)
	c.tables()
	c.result()
	return errors.Join(c.problems...)
}

type contractCheck struct {
	tool     *registry.Tool
	schema   map[string]any
	problems []error
}

func (c *contractCheck) value(key string) any {
	path := strings.Split(key, ".")
	return object(c.tool.Review.Contract, path[:len(path)-1]...)[path[len(path)-1]]
}

func (c *contractCheck) report(err error, key string, below ...string) {
	if err != nil {
		at := []string{"tools", c.tool.Server, "tools", c.tool.Name, "contract"}
		if c.inherits(key) {
			at = []string{"tools", c.tool.Server, "contract"}
		}
		c.problems = append(c.problems, registry.Problemf(slices.Concat(at, strings.Split(key, "."), below), "%s: %v", key, err))
	}
}

func (c *contractCheck) inherits(key string) bool {
	section, _, _ := strings.Cut(key, ".")
	return slices.Contains(c.tool.Inherited, section)
}

// each checks the value of a key, or each of its values if it is a list.
func (c *contractCheck) each(key string, check func(entry any) error) {
	switch value := c.value(key).(type) {
	case nil:
	case []any:
		for i, entry := range value {
			c.report(check(entry), key, strconv.Itoa(i))
		}
	default:
		c.report(check(value), key)
	}
}

func (c *contractCheck) eachText(keys string, check func(string) error) {
	for key := range strings.FieldsSeq(keys) {
		c.each(key, func(entry any) error {
			if text, ok := entry.(string); ok {
				return check(text)
			}
			return nil
		})
	}
}

// argument follows a dotted name through the input schema, as far as that lists
// properties itself.
func (c *contractCheck) argument(entry any) error {
	path, ok := entry.(string)
	if !ok {
		return nil
	}
	schema := c.schema
	for i, name := range strings.Split(path, ".") {
		if name == "*" && schema["type"] == "array" && strings.Count(path, "*") == 1 && strings.Contains(path, ".*.") {
			schema = object(schema, "items")
			continue
		}
		properties := propertiesOf(schema)
		if len(properties) == 0 && (i > 0 && schema["type"] != "array" && schema["type"] != "string" || schema["$ref"] != nil) {
			return nil
		}
		if _, ok := properties[name]; !ok {
			return errors.New(c.tool.ID + " has no argument " + strconv.Quote(path) + registry.Nearest(name, maps.Keys(properties)))
		}
		schema = object(properties, name)
	}
	return nil
}

func propertiesOf(schema map[string]any) map[string]any {
	properties := map[string]any{}
	maps.Copy(properties, object(schema, "properties"))
	for _, alternative := range alternatives(schema) {
		maps.Copy(properties, propertiesOf(alternative))
	}
	return properties
}

func checkProgram(name string) error {
	var known []string
	for group, names := range shell.Groups() {
		known = append(append(known, group), names...)
	}
	if slices.Contains(known, name) {
		return nil
	}
	return errors.New(strconv.Quote(name) + " is not a group or a program that is analysed" +
		registry.Nearest(name, slices.Values(known)) + "; list it under trust to run it unanalysed")
}

func (c *contractCheck) tables() {
	tables := object(c.value("sql.tables"))
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		var table prove.Table
		err := canon.Bind(tables[name], &table)
		switch {
		case strings.HasPrefix(name, "public."):
			err = errors.New("leave out the schema public")
		case err == nil:
			err = table.Check()
		}
		// A misspelt name would leave the real table without its rules.
		if listed := slices.Concat(texts(c.value("sql.write")), texts(c.value("sql.read"))); err == nil && !slices.Contains(listed, name) {
			if hint := registry.Nearest(name, slices.Values(listed)); hint != "" {
				err = errors.New(strconv.Quote(name) + " is not under write or read" + hint)
			}
		}
		c.report(err, "sql.tables", name)
	}
}

func (c *contractCheck) result() {
	if c.value("result.urls") != nil && c.value("web") == nil {
		c.report(errors.New("it needs the section web, for its lists"), "result.urls")
	}
	if schema := c.value("result.schema"); schema != nil {
		holder, err := registry.NewTool("", map[string]any{"name": "result", "outputSchema": schema}, registry.Review{})
		if err == nil {
			err = holder.Unusable()
		}
		c.report(err, "result.schema")
	}
}
