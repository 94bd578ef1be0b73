package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// Sources are where settings come from, the strongest first. Variables named
// GROUNDWALL_KEY come between Flags and Values.
type Sources struct {
	// Flags sets the key whose name it spells with hyphens: --tls-cert sets tls.cert.
	Flags *pflag.FlagSet
	// Values are the keys under plugins.groundwall in OPA's configuration.
	Values map[string]any
	// File is a YAML file. It defaults to $GROUNDWALL_CONFIG, and then to
	// groundwall.yaml in the working folder, if there is one.
	File string
	// SkipLocalFile leaves that last default out, for a process whose working
	// folder the agent can write to.
	SkipLocalFile bool
}

// Load returns the checked settings. An unknown key is an error.
func Load(from Sources) (Config, error) {
	v := viper.New()
	v.SetEnvPrefix("GROUNDWALL")
	v.SetEnvKeyReplacer(strings.NewReplacer(".", "_"))
	var errs []error
	for _, key := range Keys() {
		errs = append(errs, v.BindEnv(key))
		if from.Flags != nil {
			if flag := from.Flags.Lookup(strings.NewReplacer(".", "-", "_", "-").Replace(key)); flag != nil && flag.Changed {
				errs = append(errs, v.BindPFlag(key, flag))
			}
		}
	}
	file, err := from.readFile()
	if err := errors.Join(append(errs, err, v.MergeConfigMap(file), v.MergeConfigMap(from.Values))...); err != nil {
		return Config{}, err
	}

	c := Default()
	var seen mapstructure.Metadata
	err = v.Unmarshal(&c,
		viper.DecodeHook(mapstructure.ComposeDecodeHookFunc(readDuration, readCount, mapstructure.StringToSliceHookFunc(","))),
		func(d *mapstructure.DecoderConfig) { d.Metadata = &seen })
	if err != nil {
		return Config{}, fmt.Errorf("settings: %w", cmp.Or(errors.Unwrap(err), err))
	}
	if unknown := slices.Concat(seen.Unused, strangers("", file), strangers("", from.Values)); len(unknown) > 0 {
		slices.Sort(unknown)
		return Config{}, fmt.Errorf("settings: unknown key %s", strings.Join(slices.Compact(unknown), ", "))
	}
	if err := errors.Join(c.resolveFolders(), c.validate()); err != nil {
		return Config{}, fmt.Errorf("settings: %w", err)
	}
	return c, nil
}

func (from Sources) readFile() (map[string]any, error) {
	named := cmp.Or(from.File, os.Getenv("GROUNDWALL_CONFIG"))
	if named == "" && from.SkipLocalFile {
		return nil, nil
	}
	path := cmp.Or(named, "groundwall.yaml")
	text, err := os.ReadFile(path)
	if named == "" && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	v, err := canon.ParseFile(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	values, ok := v.(map[string]any)
	if !ok && v != nil {
		return nil, fmt.Errorf("%s: settings are a mapping of keys to values", path)
	}
	return values, nil
}

// strangers returns the unknown keys of a section. Viper passes over those that are empty.
func strangers(section string, values map[string]any) (unknown []string) {
	keys := Keys()
	for name, v := range values {
		switch key := section + strings.ToLower(name); {
		case slices.Contains(keys, key):
		case slices.ContainsFunc(keys, func(known string) bool { return strings.HasPrefix(known, key+".") }):
			inner, _ := v.(map[string]any)
			unknown = append(unknown, strangers(key+".", inner)...)
		default:
			unknown = append(unknown, section+name)
		}
	}
	return unknown
}

// readCount says how to write a size, where the decoder would only quote its parser.
func readCount(_, to reflect.Type, v any) (any, error) {
	if text, ok := v.(string); ok && text != "" && (to.Kind() == reflect.Int || to == reflect.TypeFor[int64]()) {
		if _, err := strconv.ParseInt(text, 0, 64); err != nil {
			return nil, fmt.Errorf("%q is not a whole number: write plain digits, with no commas or unit", text)
		}
	}
	return v, nil
}

// readDuration demands a unit, since a bare 30 would mean nanoseconds.
func readDuration(_, to reflect.Type, v any) (any, error) {
	if number, ok := v.(json.Number); ok {
		v = number.String()
	}
	if to != reflect.TypeFor[time.Duration]() {
		return v, nil
	}
	d, err := ParseDuration(fmt.Sprint(v))
	if err != nil {
		return nil, fmt.Errorf("%q is not a duration such as 30s, 15m, 8h or 30d", fmt.Sprint(v))
	}
	return d, nil
}

// Keys returns the name of every setting, such as "tls.cert".
func Keys() []string { return keysOf(reflect.TypeFor[Config](), "") }

func keysOf(t reflect.Type, prefix string) (keys []string) {
	for field := range t.Fields() {
		switch key := field.Tag.Get("mapstructure"); {
		case key == "" || key == "-":
		case field.Type.Kind() == reflect.Struct:
			keys = append(keys, keysOf(field.Type, prefix+key+".")...)
		default:
			keys = append(keys, prefix+key)
		}
	}
	return keys
}
