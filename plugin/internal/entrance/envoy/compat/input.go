package compat

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"

	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"
)

type object = map[string]any

// input builds the policy's input. An error means that the request is malformed.
func (c *Config) input(req *authv3.CheckRequest) (object, error) {
	input := fields(req.ProtoReflect())
	input["version"] = object{"ext_authz": "v3", "encoding": "protojson"}
	if principal := req.GetAttributes().GetSource().GetPrincipal(); principal != "" {
		input["source_principal"] = principal
	}

	request := req.GetAttributes().GetRequest().GetHttp()
	path, query, _ := strings.Cut(request.GetPath(), "?")
	path, err := url.PathUnescape(path)
	if err != nil {
		return nil, err
	}
	segments := strings.Split(strings.TrimLeft(path, "/"), "/")
	// A pair that cannot be read would be missing, and a rule on it would allow.
	values, err := url.ParseQuery(query)
	if err != nil {
		return nil, fmt.Errorf("the query: %w", err)
	}
	input["parsed_path"], input["parsed_query"] = segments, lists(values)

	if !c.SkipBodyParse {
		input["parsed_body"], input["truncated_body"], err = c.parseBody(request, segments)
	}
	return input, err
}

// fields returns the fields of a message that are set, by their JSON names.
// Unlike in protojson, numbers and enumerations are numbers, and a time is
// {seconds, nanos}.
func fields(m protoreflect.Message) object {
	if s, ok := m.Interface().(*structpb.Struct); ok {
		return s.AsMap()
	}
	out := object{}
	for field, v := range m.Range {
		switch {
		case field.IsMap():
			entries := object{}
			for key, entry := range v.Map().Range {
				entries[key.String()] = plain(entry)
			}
			out[field.JSONName()] = entries
		case field.IsList():
			items := make([]any, v.List().Len())
			for i := range items {
				items[i] = plain(v.List().Get(i))
			}
			out[field.JSONName()] = items
		default:
			out[field.JSONName()] = plain(v)
		}
	}
	return out
}

func plain(v protoreflect.Value) any {
	switch v := v.Interface().(type) {
	case protoreflect.Message:
		return fields(v)
	case []byte:
		return base64.StdEncoding.EncodeToString(v)
	case protoreflect.EnumNumber:
		return int64(v)
	default:
		return v
	}
}

func lists(values url.Values) object {
	out := make(object, len(values))
	for name, list := range values {
		out[name] = list
	}
	return out
}
