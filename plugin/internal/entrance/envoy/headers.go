package envoy

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	procv3 "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
)

func valueOf(h *corev3.HeaderValue) string { return cmp.Or(string(h.GetRawValue()), h.GetValue()) }

// readHeaders returns all headers but the pseudo-headers.
func readHeaders(m *corev3.HeaderMap) http.Header {
	header := http.Header{}
	for _, h := range m.GetHeaders() {
		if !strings.HasPrefix(h.GetKey(), ":") {
			header.Add(h.GetKey(), valueOf(h))
		}
	}
	return header
}

func pseudoHeader(m *corev3.HeaderMap, name string) string {
	for _, h := range m.GetHeaders() {
		if h.GetKey() == name {
			return valueOf(h)
		}
	}
	return ""
}

// headerOptions replaces any headers of the same names.
func headerOptions(header http.Header) (options []*corev3.HeaderValueOption) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		action := corev3.HeaderValueOption_OVERWRITE_IF_EXISTS_OR_ADD
		for _, value := range header[name] {
			options = append(options, &corev3.HeaderValueOption{
				Header: &corev3.HeaderValue{Key: strings.ToLower(name), Value: value}, AppendAction: action,
			})
			action = corev3.HeaderValueOption_APPEND_IF_EXISTS_OR_ADD
		}
	}
	return options
}

func optionsAsHeader(options []*corev3.HeaderValueOption) http.Header {
	header := http.Header{}
	for _, option := range options {
		header.Add(option.GetHeader().GetKey(), option.GetHeader().GetValue())
	}
	return header
}

// mutation is a change of headers for ext_proc, which reads only raw values.
func mutation(set http.Header, remove []string) *procv3.HeaderMutation {
	m := &procv3.HeaderMutation{SetHeaders: headerOptions(set), RemoveHeaders: remove}
	for _, option := range m.GetSetHeaders() {
		h := option.GetHeader()
		h.RawValue, h.Value = []byte(h.GetValue()), ""
	}
	return m
}

// mutationBetween returns the change that turns one set of headers into another.
func mutationBetween(before, after http.Header) *procv3.HeaderMutation {
	set := maps.Clone(after)
	var remove []string
	for name, values := range before {
		if after[name] == nil {
			remove = append(remove, strings.ToLower(name))
		} else if slices.Equal(values, after[name]) {
			delete(set, name)
		}
	}
	return mutation(set, remove)
}

func httpStatus(code int) *typev3.HttpStatus {
	return &typev3.HttpStatus{Code: typev3.StatusCode(code)} //nolint:gosec // a status has three digits
}
