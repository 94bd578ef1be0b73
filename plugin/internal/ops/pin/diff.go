package pin

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// maxFields is how many changed fields of one tool are shown.
const maxFields = 100

// A Field is one place in which two definitions differ.
type Field struct {
	// Path leads to it, as in inputSchema.properties.amount.type.
	Path string `json:"path"`
	// Pinned and Now are its two values. Nil means that it is absent.
	Pinned *any `json:"pinned,omitempty"`
	Now    *any `json:"now,omitempty"`
	// Behavior says that this change alone would alter the behavioral hash.
	Behavior bool `json:"behavior"`

	steps []string
}

// diff returns the first [maxFields] fields that differ, and the number of the rest.
func diff(pinned *registry.Tool, now object) (fields []Field, more int) {
	var before, after any = pinned.Definition(), now
	fields = differences(nil, &before, &after)
	more = max(0, len(fields)-maxFields)
	fields = fields[:len(fields)-more]
	for i, f := range fields {
		definition, _ := replace(before, f.steps, f.Now).(object)
		alone, err := registry.NewTool(pinned.Server, definition, registry.Review{})
		fields[i].Behavior = err != nil || alone.BehaviorHash != pinned.BehaviorHash
	}
	return fields, more
}

func differences(steps []string, a, b *any) (fields []Field) {
	if a != nil && b != nil {
		x, y := members(*a), members(*b)
		_, isObject := (*a).(object)
		if x != nil && reflect.TypeOf(*a) == reflect.TypeOf(*b) && (isObject || len(x) == len(y)) {
			keys := maps.Clone(x)
			maps.Copy(keys, y)
			for _, key := range slices.Sorted(maps.Keys(keys)) {
				fields = append(fields, differences(append(slices.Clip(steps), key), x[key], y[key])...)
			}
			return fields
		}
		// As the hashes see them, 1.0 and 1 are the same.
		first, _ := canon.Marshal(*a)
		second, _ := canon.Marshal(*b)
		if slices.Equal(first, second) {
			return nil
		}
	}
	return []Field{{Path: strings.Join(steps, "."), Pinned: a, Now: b, steps: steps}}
}

// members returns the members of an object or the items of a list, or else nil.
func members(v any) map[string]*any {
	found := map[string]*any{}
	switch v := v.(type) {
	case object:
		for key, member := range v {
			found[key] = &member
		}
	case []any:
		for i, item := range v {
			found[strconv.Itoa(i)] = &item
		}
	default:
		return nil
	}
	return found
}

// replace returns a copy of v with another value at the end of steps, or none.
func replace(v any, steps []string, value *any) any {
	if len(steps) == 0 {
		return *value
	}
	if items, ok := v.([]any); ok {
		i, _ := strconv.Atoi(steps[0])
		items = slices.Clone(items)
		items[i] = replace(items[i], steps[1:], value)
		return items
	}
	o, _ := v.(object)
	o = maps.Clone(o)
	if len(steps) == 1 && value == nil {
		delete(o, steps[0])
	} else {
		o[steps[0]] = replace(o[steps[0]], steps[1:], value)
	}
	return o
}
