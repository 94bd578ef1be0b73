package compat

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"strconv"
	"strings"

	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	"github.com/open-policy-agent/opa/v1/util"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
)

// parseBody gives parsed_body and truncated_body. It is as lenient as existing
// policies expect; the gate reads the body for itself.
func (c *Config) parseBody(request *authv3.AttributeContext_HttpRequest, path []string) (parsed any, truncated bool, err error) {
	headers := request.GetHeaders()
	body := request.GetRawBody()
	if request.GetBody() != "" {
		body = []byte(request.GetBody())
	}
	if len(body) == 0 {
		return nil, false, nil
	}
	var parse func() (any, error)
	switch contentType := strings.ToLower(headers["content-type"]); {
	case strings.Contains(contentType, "application/json"):
		parse = func() (any, error) { return parseJSON(body) }
	case strings.Contains(contentType, "application/grpc"):
		return c.parseGRPC(request.GetRawBody(), path)
	case strings.Contains(contentType, "application/x-www-form-urlencoded"):
		parse = func() (any, error) {
			values, err := url.ParseQuery(string(body))
			return lists(values), err
		}
	case strings.Contains(contentType, "multipart/form-data"):
		parse = func() (any, error) { return parseMultipart(body, headers["content-type"]) }
	default:
		return nil, false, nil
	}
	length := 0
	if text, ok := headers["content-length"]; ok {
		if length, err = strconv.Atoi(text); err != nil {
			return nil, false, err
		}
	}
	if length > len(body) || headers["x-envoy-auth-partial-body"] == "true" {
		return nil, true, nil
	}
	parsed, err = parse()
	return parsed, false, err
}

func parseJSON(text []byte) (any, error) {
	var v any
	err := util.UnmarshalJSON(text, &v)
	return v, err
}

func parseMultipart(body []byte, contentType string) (any, error) {
	_, options, err := mime.ParseMediaType(contentType)
	if err != nil || options["boundary"] == "" {
		return nil, cmp.Or(err, errors.New("the multipart body has no boundary"))
	}
	values := object{}
	for parts := multipart.NewReader(bytes.NewReader(body), options["boundary"]); ; {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return values, nil
		}
		if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(part)
		var value any = string(content)
		if err == nil && strings.Contains(part.Header.Get("Content-Type"), "application/json") {
			value, err = parseJSON(content)
		}
		if err != nil {
			return nil, err
		}
		if name := part.FormName(); name != "" {
			earlier, _ := values[name].([]any)
			values[name] = append(earlier, value)
		}
	}
}

// parseGRPC reads the first message of a gRPC request, if it is uncompressed
// and proto-descriptor describes its method.
func (c *Config) parseGRPC(body []byte, path []string) (parsed any, truncated bool, err error) {
	const prefix = 5 // a flag for compression, and the length
	if c.protos == nil || len(body) == 0 {
		return nil, false, nil
	}
	if len(path) != 2 || len(body) < prefix {
		return nil, false, errors.New("not a gRPC request")
	}
	if body[0] != 0 {
		return nil, false, nil
	}
	size := int64(binary.BigEndian.Uint32(body[1:prefix]))
	if size > int64(len(body)-prefix) {
		return nil, true, nil
	}
	found, _ := c.protos.FindDescriptorByName(protoreflect.FullName(path[0] + "." + path[1]))
	method, ok := found.(protoreflect.MethodDescriptor)
	if !ok || method.IsStreamingClient() {
		return nil, false, nil
	}
	message := dynamicpb.NewMessage(method.Input())
	if err := proto.Unmarshal(body[prefix:prefix+size], message); err != nil {
		return nil, false, err
	}
	text, err := protojson.Marshal(message)
	if err == nil {
		parsed, err = parseJSON(text)
	}
	return parsed, false, err
}
