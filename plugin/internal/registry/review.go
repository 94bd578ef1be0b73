package registry

import "cmp"

// Review is what people write about a tool, under "tools" in
// groundwall/tools/SERVER/data.yaml. Its values win over the server's claims.
type Review struct {
	Risk    string   `json:"risk,omitempty"`
	Class   string   `json:"class,omitempty"`
	Effects []string `json:"effects,omitempty"`

	ReadOnly      *bool `json:"read_only,omitempty"`
	Idempotent    *bool `json:"idempotent,omitempty"`
	Destructive   *bool `json:"destructive,omitempty"`
	Deterministic *bool `json:"deterministic,omitempty"`
	OpenWorld     *bool `json:"open_world,omitempty"`

	// Version is the version or digest of the implementation that was reviewed.
	Version string `json:"version,omitempty"`
	// Confirmed is the behavioral hash for which the values above were last checked.
	Confirmed string `json:"confirmed,omitempty"`

	// Advises says that an order in its results is the server's own advice on using its other tools.
	Advises bool `json:"advises,omitempty"`

	Aliases []string `json:"aliases,omitempty"`
	Tags    []string `json:"tags,omitempty"`

	// The rest is for the policy, and passes through unread.
	Grounding string         `json:"grounding,omitempty"`
	Shadow    *bool          `json:"shadow,omitempty"`
	Arguments map[string]any `json:"arguments,omitempty"`
	Contract  map[string]any `json:"contract,omitempty"`
	Budgets   []any          `json:"budgets,omitempty"`
}

// judgesBehavior reports whether the review says something that a change of
// the tool's behaviour could make untrue.
func (r Review) judgesBehavior() bool {
	return r.Risk != "" || r.Class != "" || r.Effects != nil ||
		cmp.Or(r.ReadOnly, r.Idempotent, r.Destructive, r.Deterministic, r.OpenWorld) != nil
}

// serverReview is the file groundwall/tools/SERVER/data.yaml.
type serverReview struct {
	Version   string            `json:"version"`
	Grounding string            `json:"grounding"`
	Shadow    *bool             `json:"shadow"`
	Contract  map[string]any    `json:"contract"`
	Tools     map[string]Review `json:"tools"`
}

// of returns the review of one tool, with the server's values as defaults.
func (s serverReview) of(name string) Review {
	r := s.Tools[name]
	r.Version = cmp.Or(r.Version, s.Version)
	r.Grounding = cmp.Or(r.Grounding, s.Grounding)
	r.Shadow = cmp.Or(r.Shadow, s.Shadow)
	return r
}
