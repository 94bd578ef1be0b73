package cert

import "fmt"

// A Class is a stable name for one reason to reject a certificate. Test for
// one with errors.Is(err, cert.Expired).
type Class string

// The classes, in the order in which a verifier checks for them.
const (
	Malformed          Class = "malformed"
	UnknownKey         Class = "unknown_key"
	BadSignature       Class = "bad_signature"
	UnsupportedVersion Class = "unsupported_version"
	WrongOrigin        Class = "wrong_origin"
	RetiredKey         Class = "retired_key"
	Expired            Class = "expired"
	NotYetValid        Class = "not_yet_valid"
	UnknownTool        Class = "unknown_tool"
	ToolChanged        Class = "tool_changed"
	RegistryChanged    Class = "registry_changed"
	NotAttested        Class = "not_attested"
	WrongTask          Class = "wrong_task"
	WrongTool          Class = "wrong_tool"
	WrongArguments     Class = "wrong_arguments"
	FalseEvidence      Class = "false_evidence"
)

func (c Class) Error() string { return string(c) }

// A Rejection is the answer REJECT. Any other error from this package means
// that the certificate could not be checked.
type Rejection struct {
	Class   Class  `json:"class"`
	Message string `json:"message"`
}

func (r *Rejection) Error() string { return r.Message }

// Unwrap returns the rejection's class.
func (r *Rejection) Unwrap() error { return r.Class }

func reject(class Class, format string, args ...any) error {
	return &Rejection{Class: class, Message: fmt.Sprintf(format, args...)}
}
