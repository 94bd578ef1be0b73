// Package compat evaluates a policy that was written for opa-envoy-plugin. It
// reads that plugin's configuration, gives the policy the same input, and
// reads the same results.
//
// It differs on purpose in one way. A decision that is undefined, ill-typed or
// fails is a denial here, not an RPC error, which failure_mode_allow would pass.
package compat

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/util"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
)

// Name is the plugin's key in OPA's configuration.
const Name = "envoy_ext_authz_grpc"

// Config is what stands under plugins.envoy_ext_authz_grpc.
type Config struct {
	Addr            string    `json:"addr"`
	Path            string    `json:"path"`
	Query           string    `json:"query"`
	DryRun          bool      `json:"dry-run"`
	Reflection      bool      `json:"enable-reflection"`
	SkipBodyParse   bool      `json:"skip-request-body-parse"`
	Metrics         bool      `json:"enable-performance-metrics"`
	ProtoDescriptor string    `json:"proto-descriptor"`
	MaxReceive      int       `json:"grpc-max-recv-msg-size"`
	MaxSend         int       `json:"grpc-max-send-msg-size"`
	Buckets         []float64 `json:"grpc-request-duration-seconds-buckets"`

	query  ast.Body
	protos *protoregistry.Files
}

// ParseConfig reads and checks a configuration, in JSON or YAML.
func ParseConfig(text []byte) (*Config, error) {
	c := &Config{
		Addr:       ":9191",
		MaxReceive: 4 << 20,
		MaxSend:    math.MaxInt32,
		Buckets:    []float64{1e-6, 5e-6, 1e-5, 5e-5, 1e-4, 5e-4, 1e-3, 3e-3, 5e-3, 0.1, 1},
	}
	var raw json.RawMessage
	if err := util.Unmarshal(text, &raw); err != nil {
		return nil, err
	}
	if len(raw) > 0 {
		decoder := json.NewDecoder(strings.NewReader(string(raw)))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(c); err != nil {
			return nil, err
		}
	}
	if c.Path != "" && c.Query != "" {
		return nil, errors.New(`"path" and "query" are both set; keep "path"`)
	}
	if c.MaxReceive <= 0 || c.MaxSend <= 0 {
		return nil, errors.New("the gRPC message sizes must be above zero")
	}
	for i := 1; i < len(c.Buckets); i++ {
		if c.Buckets[i] <= c.Buckets[i-1] {
			return nil, errors.New("grpc-request-duration-seconds-buckets must increase")
		}
	}
	query := c.Query
	if query == "" {
		if c.Path == "" {
			c.Path = "envoy/authz/allow"
		}
		query = dataRef(c.Path).String()
	}
	var err error
	if c.query, err = ast.ParseBody(query); err != nil {
		return nil, err
	}
	if c.ProtoDescriptor != "" {
		if c.protos, err = readDescriptors(c.ProtoDescriptor); err != nil {
			return nil, fmt.Errorf("proto-descriptor: %w", err)
		}
	}
	return c, nil
}

func dataRef(path string) ast.Ref {
	ref := ast.Ref{ast.DefaultRootDocument}
	for _, part := range strings.FieldsFunc(path, func(r rune) bool { return r == '/' }) {
		if index, err := strconv.Atoi(part); err == nil {
			ref = append(ref, ast.IntNumberTerm(index))
		} else {
			ref = append(ref, ast.StringTerm(part))
		}
	}
	return ref
}

func readDescriptors(file string) (*protoregistry.Files, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(content, &set); err != nil {
		return nil, err
	}
	return protodesc.NewFiles(&set)
}
