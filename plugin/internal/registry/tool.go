package registry

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// MaxDefinitionBytes is the size of the largest definition of one tool.
const MaxDefinitionBytes = 1 << 20

// The risks, in rising order.
const (
	RiskLow    = "low"
	RiskMedium = "medium"
	RiskHigh   = "high"
)

var risks = []string{RiskLow, RiskMedium, RiskHigh}

// Tool is a pinned definition with its review. It does not change once built.
// Its JSON form is what the policy sees as input.tool.
type Tool struct {
	ID          string `json:"id"`
	Server      string `json:"server"`
	Name        string `json:"name"`
	Title       string `json:"-"`
	Description string `json:"-"`

	Risk    string   `json:"risk"`
	Class   string   `json:"class,omitempty"`
	Effects []string `json:"effects"`
	Algebra
	// Annotated says that the server or the reviewer stated whether the tool
	// is read-only. Otherwise ReadOnly is only MCP's cautious default.
	Annotated bool `json:"annotated"`
	// Unconfirmed says that the behaviour changed after the review.
	Unconfirmed bool `json:"unconfirmed,omitempty"`

	// BehaviorHash covers what the tool does, and ManifestHash all that the
	// server published. ReviewHash covers both, and the review.
	BehaviorHash string `json:"behavior_hash"`
	ManifestHash string `json:"manifest_hash"`
	ReviewHash   string `json:"review_hash"`

	Review Review `json:"-"`
	// Inherited names the sections of the review's contract that are its server's.
	Inherited []string `json:"-"`
	// Previous is the definition that is also accepted during an upgrade.
	Previous *Tool `json:"-"`

	specified map[string]any // the kinds of its arguments, as its toolspec has them

	// A registry may hold thousands of tools and use ten, so a definition is
	// kept as text and the rest is made from it on first use.
	definition    []byte
	facts         func() ([]byte, error)
	input, output func() (*schema, error)
}

// Algebra holds the laws that a tool's calls obey.
type Algebra struct {
	ReadOnly      bool `json:"read_only"`
	Idempotent    bool `json:"idempotent"`
	Destructive   bool `json:"destructive"`
	Deterministic bool `json:"deterministic"`
	OpenWorld     bool `json:"open_world"`
}

// NewTool builds the tool that server publishes as definition, in MCP's shape.
func NewTool(server string, definition map[string]any, review Review) (*Tool, error) {
	name, _ := definition["name"].(string)
	if name == "" {
		return nil, errors.New("the tool has no name")
	}
	text, err := canon.Encode(definition)
	if err != nil {
		return nil, err
	}
	if len(text) > MaxDefinitionBytes {
		return nil, fmt.Errorf("the definition of %d bytes is over the limit of %d MiB", len(text), MaxDefinitionBytes>>20)
	}
	hints, _ := definition["annotations"].(map[string]any)
	t := &Tool{
		ID: server + "/" + name, Server: server, Name: name,
		Title:       cmp.Or(as[string](definition["title"]), as[string](hints["title"])),
		Description: as[string](definition["description"]),
		Class:       review.Class,
		Effects:     append([]string{}, slices.Compact(slices.Sorted(slices.Values(review.Effects)))...),
		Review:      review,
		definition:  slices.Clone(text),
	}
	t.assess(hints, review)
	t.facts = sync.OnceValues(t.marshalFacts)
	t.input, t.output = t.schemaAt("inputSchema"), t.schemaAt("outputSchema")

	if t.ManifestHash, err = ManifestHash(definition); err != nil {
		return nil, err
	}
	if t.BehaviorHash, err = canon.RoundedHash(t.behavior(definition)); err != nil {
		return nil, err
	}
	return t, t.hashReview()
}

func (t *Tool) schemaAt(key string) func() (*schema, error) {
	return sync.OnceValues(func() (*schema, error) {
		return compileSchema(func() any { return t.Definition()[key] })
	})
}

// assess sets the algebra and the risk from the review, and where that is
// silent from the server's annotations, with MCP's defaults.
func (t *Tool) assess(hints map[string]any, review Review) {
	stated := func(reviewed *bool, hint string) *bool {
		if claimed, ok := hints[hint].(bool); ok && reviewed == nil {
			return &claimed
		}
		return reviewed
	}
	readOnly, destructive := stated(review.ReadOnly, "readOnlyHint"), stated(review.Destructive, "destructiveHint")
	t.Annotated = readOnly != nil
	t.ReadOnly = *cmp.Or(readOnly, new(false))
	t.Destructive = !t.ReadOnly && *cmp.Or(destructive, new(true))
	t.Idempotent = t.ReadOnly || *cmp.Or(stated(review.Idempotent, "idempotentHint"), new(false))
	t.OpenWorld = *cmp.Or(stated(review.OpenWorld, "openWorldHint"), new(true))
	t.Deterministic = *cmp.Or(review.Deterministic, new(false))

	switch {
	case review.Risk != "":
		t.Risk = review.Risk
	case t.ReadOnly:
		t.Risk = RiskLow
	case t.Destructive && destructive != nil:
		t.Risk = RiskHigh
	default:
		t.Risk = RiskMedium
	}
}

// distrustReview keeps of the review only what is more cautious than the
// server's own claims. The behavioral hash stays, as the one to confirm.
func (t *Tool) distrustReview(definition map[string]any) error {
	var claimed Tool
	claimed.assess(as[map[string]any](definition["annotations"]), Review{})
	t.Unconfirmed = true
	t.Risk = risks[max(slices.Index(risks, t.Risk), slices.Index(risks, claimed.Risk))]
	t.ReadOnly = t.ReadOnly && claimed.ReadOnly
	t.Destructive = t.Destructive || claimed.Destructive
	t.Deterministic = false
	return t.hashReview()
}

func (t *Tool) hashReview() (err error) {
	t.ReviewHash, err = canon.RoundedHash([]any{t.ID, t.ManifestHash, t.BehaviorHash, t.Review, t.Unconfirmed})
	return err
}

// Accepting returns the accepted definition that has manifestHash, or nil.
func (t *Tool) Accepting(manifestHash string) *Tool {
	for t != nil && t.ManifestHash != manifestHash {
		t = t.Previous
	}
	return t
}

// Definition returns a fresh copy of the tool as it was published.
func (t *Tool) Definition() map[string]any {
	v, _ := canon.ParseDocument(t.definition) // NewTool encoded it
	return as[map[string]any](v)
}

// InputSchema returns a fresh copy of the schema of the arguments, if it is an object.
func (t *Tool) InputSchema() map[string]any {
	return as[map[string]any](t.Definition()["inputSchema"])
}

// Facts returns the JSON that the policy sees as input.tool.
func (t *Tool) Facts() ([]byte, error) { return t.facts() }

func (t *Tool) marshalFacts() ([]byte, error) {
	return json.Marshal(struct {
		*Tool
		Tags      []string       `json:"tags"`
		Grounding string         `json:"grounding,omitempty"`
		Contract  map[string]any `json:"contract,omitempty"`
		Budgets   []any          `json:"budgets,omitempty"`
	}{t, append([]string{}, t.Review.Tags...), t.Review.Grounding, t.Review.Contract, t.Review.Budgets})
}

// as returns v if it is a T, and otherwise T's zero value.
func as[T any](v any) T {
	t, _ := v.(T)
	return t
}
