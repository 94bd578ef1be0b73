package builtin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/open-policy-agent/opa/v1/types"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/ground/judge"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
)

// Grounding is the part of a [Scene] that the grounding builtins read.
type Grounding struct {
	Story  ground.Story
	Reader *ground.Reader
	// Index and Matcher serve the public builtins outside a decision. Without
	// an index they use the default words, and the models of the environment.
	Index   *ground.Index
	Matcher string
	// Unseen says that the agent has read more than the story holds.
	Unseen bool
}

var anyTool = types.NewAny(anyObject, types.S)

var groundingBuiltins = []entry{
	{
		name:        "groundwall.semantic_check",
		description: "Returns how well a text asks for a tool: confidence, mode, effect and asked.",
		signature: types.NewFunction(types.Args(types.Named("text", types.S), types.Named("tool", anyTool)),
			types.Named("match", anyObject)),
		purity: recorded,
		answer: func(ctx context.Context, scene *Scene, args []any) (any, error) {
			index, matcher, text, err := scene.matching(args[0])
			if err != nil {
				return nil, err
			}
			return index.Check(ctx, text, args[1], matcher)
		},
	},
	{
		name:        "groundwall.discover",
		description: "Returns those of the tools that a text reaches, the best first.",
		signature: types.NewFunction(
			types.Args(types.Named("text", types.S), types.Named("tools", types.NewAny(types.NewArray(nil, anyTool), types.NewSet(anyTool)))),
			types.Named("matches", types.NewArray(nil, anyObject))),
		purity: recorded,
		answer: func(ctx context.Context, scene *Scene, args []any) (any, error) {
			index, matcher, text, err := scene.matching(args[0])
			tools, ok := args[1].([]any)
			if err == nil && !ok {
				err = errors.New("the tools must be an array or a set")
			}
			if err != nil {
				return nil, err
			}
			return index.Discover(ctx, text, tools, matcher)
		},
	},
	{
		name:        "groundwall.ground",
		description: "Returns one kind of evidence for the call under decision. It is for the gate's own Rego.",
		// The tool's hash only keys the recorded answer, so that a replay under a
		// changed tool finds none.
		signature: types.NewFunction(
			types.Args(types.Named("topic", types.S), types.Named("review_hash", types.S), types.Named("matcher", types.S)),
			types.Named("evidence", types.A)),
		purity: recorded,
		answer: evidence,
	},
}

func evidence(ctx context.Context, scene *Scene, args []any) (any, error) {
	r := scene.Reader
	if r == nil || scene.Tool == nil {
		return nil, errors.New("there is no call to ground")
	}
	matcher, _ := args[2].(string)
	c := ground.Call{Story: scene.Story, Tool: scene.Tool, Arguments: scene.Arguments, Matcher: matcher, Unseen: scene.Unseen}
	switch topic, _ := args[0].(string); topic {
	case "facts":
		return r.Facts(ctx, c)
	case "prompting":
		return r.Prompting(ctx, c)
	case "call", "rivals", "steering":
		return r.Former(ctx, c, topic)
	case "ruling":
		return r.Ruling(ctx, c)
	case "judge":
		return r.Judge(ctx, c)
	case "candidates":
		return r.Candidates(ctx, c.Story, matcher)
	case "explanation":
		return r.Explain(ctx, c)
	}
	return nil, fmt.Errorf("unknown topic %v", args[0])
}

// Facts returns the facts of grounding that the tape holds, or nil.
func (t *Tape) Facts() json.RawMessage { return t.evidence("facts").Answer }

// Ruling returns the judge's ruling that the tape holds, or nil, and whether the policy asked for one.
func (t *Tape) Ruling() (ruling *judge.Ruling, asked bool) {
	a := t.evidence("ruling")
	if json.Unmarshal(a.Answer, &ruling) != nil || ruling == nil || ruling.Unasked != "" {
		return nil, a.Error != nil
	}
	return ruling, true
}

func (t *Tape) evidence(topic string) answer {
	for _, a := range t.answers {
		if a.Builtin == "groundwall.ground" && bytes.HasPrefix(a.Args, []byte(`["`+topic+`"`)) {
			return a
		}
	}
	return answer{}
}

// maxMatchedText is the longest text that the public builtins read.
const maxMatchedText = 256 << 10

// matching returns what a public builtin matches with, and its text.
func (s *Scene) matching(arg any) (_ *ground.Index, matcher, text string, err error) {
	text, ok := arg.(string)
	switch {
	case !ok || len(text) > maxMatchedText:
		return nil, "", "", fmt.Errorf("the text must be a string of at most %d KiB", maxMatchedText>>10)
	case s.Reader != nil:
		return s.Reader.Index(), s.Matcher, text, nil
	case s.Index != nil:
		return s.Index, s.Matcher, text, nil
	}
	g, err := standalone()
	return g.Index, g.Matcher, text, err
}

// standalone serves commands such as "groundwall eval", which have no bundle of ours.
var standalone = sync.OnceValues(func() (Grounding, error) {
	cfg, err := config.Load(config.Sources{})
	if err != nil {
		return Grounding{}, err
	}
	index, err := ground.Default(semantic.New(cfg.Models, cfg.Cache, os.Stderr))
	return Grounding{Index: index, Matcher: cfg.Matcher}, err
})
