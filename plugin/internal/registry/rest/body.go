package rest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

const (
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data"

	// maxParts bounds the parts of a multipart body.
	maxParts = 1000
)

func isJSON(mediaType string) bool {
	return mediaType == "application/json" || mediaType == "text/json" || strings.HasSuffix(mediaType, "+json")
}

// hasFields reports whether bodies of a media type are read field by field.
func hasFields(mediaType string) bool {
	return isJSON(mediaType) || mediaType == formType || mediaType == multipartType
}

// readBody adds the request's body, if it has one, to the arguments.
func (op *operation) readBody(req Request, arguments object) error {
	switch {
	case len(req.Body) == 0 && len(op.Body) == 0:
		return nil
	case len(req.Body) == 0:
		return req.Unseen
	case len(op.Body) == 0:
		return errors.New("the pinned operation takes no body")
	}
	if encoding := strings.Join(req.Header.Values("Content-Encoding"), ","); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return fmt.Errorf("the body has Content-Encoding %q; send it uncompressed", encoding)
	}
	contentType := strings.Join(req.Header.Values("Content-Type"), ",")
	mediaType, options, err := mime.ParseMediaType(contentType)
	if err != nil || !op.accepts(mediaType) {
		return fmt.Errorf("the body has Content-Type %q, and the pinned operation takes %s", contentType, strings.Join(op.Body, " or "))
	}
	if err := checkCharset(options); err != nil {
		return err
	}
	s, _ := op.arguments.member(bodyArgument)
	switch {
	case !slices.ContainsFunc(op.Body, hasFields):
		arguments[bodyArgument] = opaque(req.Body)
	case mediaType == formType:
		var fields url.Values
		if fields, err = url.ParseQuery(string(req.Body)); err == nil {
			arguments[bodyArgument], err = readFields(s, fields)
		}
	case mediaType == multipartType:
		arguments[bodyArgument], err = readParts(s, multipart.NewReader(bytes.NewReader(req.Body), options["boundary"]))
	default:
		arguments[bodyArgument], err = canon.Parse(req.Body)
	}
	if err != nil {
		return fmt.Errorf("body: %w", err)
	}
	if fields, _ := arguments[bodyArgument].(object); fields["_method"] != nil {
		return errors.New("the body's field _method could make the service run another operation")
	}
	return nil
}

func (op *operation) accepts(mediaType string) bool {
	family, _, _ := strings.Cut(mediaType, "/")
	return slices.ContainsFunc(op.Body, func(accepted string) bool {
		return accepted == mediaType || accepted == family+"/*" || accepted == "*/*" ||
			accepted == "application/*+json" && isJSON(mediaType)
	})
}

func checkCharset(options map[string]string) error {
	switch strings.ToLower(options["charset"]) {
	case "", "utf-8", "utf8", "us-ascii":
		return nil
	}
	return fmt.Errorf("the body has charset %q; send UTF-8", options["charset"])
}

// opaque stands for content without fields: text as it is, and other bytes by
// their digest, which still binds the certificate to them.
func opaque(content []byte) string {
	if utf8.Valid(content) {
		return string(content)
	}
	return canon.Sum(content)
}

func readParts(s shape, parts *multipart.Reader) (object, error) {
	fields, documents := url.Values{}, object{}
	for count := 0; ; count++ {
		part, err := parts.NextRawPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a body that was cut short
			break
		}
		if err != nil {
			return nil, err
		}
		name := part.FormName()
		mediaType, options, _ := mime.ParseMediaType(part.Header.Get("Content-Type"))
		switch encoding := strings.ToLower(part.Header.Get("Content-Transfer-Encoding")); {
		case count == maxParts:
			return nil, fmt.Errorf("more than %d parts", maxParts)
		case name == "":
			return nil, errors.New("a part has no name")
		case encoding != "" && encoding != "binary" && encoding != "8bit" && encoding != "7bit":
			return nil, fmt.Errorf("part %q has Content-Transfer-Encoding %q", name, encoding)
		case documents[name] != nil:
			return nil, fmt.Errorf("part %q: %w", name, errRepeated)
		}
		content, err := io.ReadAll(part)
		if err = errors.Join(err, checkCharset(options)); err != nil {
			return nil, fmt.Errorf("part %q: %w", name, err)
		}
		if member, _ := s.member(name); member.admits("object") || member.admits("array") && isJSON(mediaType) && part.FileName() == "" {
			if documents[name], err = canon.Parse(content); err != nil {
				return nil, fmt.Errorf("part %q: %w", name, err)
			}
			continue
		}
		fields.Add(name, opaque(content))
	}
	values, err := readFields(s, fields)
	if err != nil {
		return nil, err
	}
	for name, document := range documents {
		if values[name] != nil {
			return nil, fmt.Errorf("part %q: %w", name, errRepeated)
		}
		values[name] = document
	}
	return values, nil
}
