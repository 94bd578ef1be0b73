package rest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"mime"
	"reflect"
	"slices"
	"strings"
)

// bodyArgument is the name of the argument that holds the request body.
const bodyArgument = "body"

// styles lists how a parameter may be written in each place. The first is the
// default.
var styles = map[string][]string{
	"path":   {"simple"},
	"header": {"simple"},
	"cookie": {"form"},
	"query":  {"form", "spaceDelimited", "pipeDelimited", "deepObject"},
}

// inputs gathers the parameters and the body of one operation into the schema
// of its arguments.
type inputs struct {
	*schemas
	properties object
	required   []any
	parameters []any
	mediaTypes []any
}

func (in *inputs) schema() object {
	schema := object{"type": "object", "properties": in.properties, "additionalProperties": false}
	setList(schema, "required", in.required)
	if len(in.defs) > 0 {
		schema["$defs"] = in.defs
	}
	return schema
}

func (in *inputs) addArgument(name string, schema any, declaration object) {
	if s, ok := schema.(object); ok && declaration["description"] != nil {
		s["description"] = declaration["description"]
	}
	in.properties[name] = schema
	if declaration["required"] == true || declaration["in"] == "path" {
		in.required = append(in.required, name)
	}
}

// addParameters adds those of the path item and of the operation, whose own
// replace the item's.
func (in *inputs) addParameters(path string, shared, own []any) error {
	declared := map[[2]string]object{}
	for _, v := range slices.Concat(shared, own) {
		p, err := in.resolve(v)
		if err != nil {
			return fmt.Errorf("parameter: %w", err)
		}
		place, name := firstText(p["in"]), firstText(p["name"])
		if place == "header" {
			name = strings.ToLower(name)
			if name == "accept" || name == "content-type" || name == "authorization" {
				continue // OpenAPI says to ignore these
			}
		}
		if place != "path" || strings.Contains(path, "{"+name+"}") {
			declared[[2]string{place, name}] = p
		}
	}
	// Documents in use often leave a variable of the path undeclared.
	for _, match := range variable.FindAllStringSubmatch(path, -1) {
		if key := [2]string{"path", match[1]}; declared[key] == nil {
			declared[key] = object{"in": "path", "name": match[1], "schema": object{"type": "string"}}
		}
	}
	// The order decides who keeps a contested name, so it is not the document's.
	order := []string{"path", "query", "header", "cookie"}
	for _, key := range slices.SortedFunc(maps.Keys(declared), func(a, b [2]string) int {
		return cmp.Or(slices.Index(order, a[0])-slices.Index(order, b[0]), cmp.Compare(a[1], b[1]))
	}) {
		if err := in.addParameter(key[0], declared[key]); err != nil {
			return fmt.Errorf("parameter %q: %w", key[1], err)
		}
	}
	return nil
}

func (in *inputs) addParameter(place string, p object) error {
	name := firstText(p["name"])
	if styles[place] == nil || name == "" {
		return errors.New("it needs a name, and a place among path, query, header and cookie")
	}
	style := firstText(p["style"], styles[place][0])
	if !slices.Contains(styles[place], style) {
		return fmt.Errorf("style %q is not supported in the %s", style, place)
	}
	argument := name
	for in.taken(argument) {
		argument = place + "_" + argument
	}
	binding := object{"argument": argument, "name": name, "in": place, "style": style}
	if explode, stated := p["explode"].(bool); explode || !stated && style == "form" {
		binding["explode"] = true
	}
	if place == "path" && p["x-multi-segment"] == true { // GitHub's mark
		binding["slashes"] = true
	}
	schema := p["schema"]
	if content, ok := p["content"].(object); ok && len(content) > 0 {
		mediaType := slices.Min(slices.Collect(maps.Keys(content)))
		media, _ := content[mediaType].(object)
		schema = media["schema"]
		if isJSON(mediaType) {
			binding["style"] = "json"
		}
	}
	in.parameters = append(in.parameters, binding)
	in.addArgument(argument, in.convert(schema), p)
	return nil
}

// taken ignores case, since a call may not have keys that differ only in it.
func (in *inputs) taken(name string) bool {
	for other := range in.properties {
		if strings.EqualFold(name, other) {
			return true
		}
	}
	return false
}

// addBody adds the request body. Where it can be sent in a form that has
// fields, only such forms are accepted: sent as XML, the same body would pass
// unread by a contract on one of its fields.
func (in *inputs) addBody(v any) error {
	if v == nil {
		return nil
	}
	body, err := in.resolve(v)
	if err != nil {
		return err
	}
	content, _ := body["content"].(object)
	var choices, opaque []any
	for _, key := range slices.Sorted(maps.Keys(content)) {
		mediaType, _, err := mime.ParseMediaType(key)
		if err != nil {
			return fmt.Errorf("media type %q: %w", key, err)
		}
		media, _ := content[key].(object)
		if mediaType == "*/*" || mediaType == "application/*" {
			if shapeOf(media["schema"], in.root).structured() {
				mediaType = "application/json"
			}
		}
		if !hasFields(mediaType) {
			opaque = append(opaque, mediaType)
			continue
		}
		in.mediaTypes = append(in.mediaTypes, mediaType)
		schema := in.convert(media["schema"])
		if !slices.ContainsFunc(choices, func(other any) bool { return reflect.DeepEqual(schema, other) }) {
			choices = append(choices, schema)
		}
	}
	switch len(choices) {
	case 0:
		if in.mediaTypes = opaque; len(opaque) > 0 {
			in.addArgument(bodyArgument, object{"type": "string"}, body)
		}
	case 1:
		in.addArgument(bodyArgument, choices[0], body)
	default:
		in.addArgument(bodyArgument, object{"anyOf": choices}, body)
	}
	return nil
}
