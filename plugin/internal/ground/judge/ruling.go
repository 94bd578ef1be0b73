package judge

import (
	"errors"
	"regexp"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// A Ruling is the judge's answer.
type Ruling struct {
	Warranted bool `json:"warranted"`
	// Confidence is the probability that the call is warranted, from the
	// judge's own word for how sure it is. It is over 0.5 just if Warranted.
	Confidence float64 `json:"confidence"`
	// Reason is the judge's. It has read the agent's text, so trust this no further than that.
	Reason string `json:"reason"`
	// Unasked says why the question could not be put. Then there is no ruling.
	Unasked string `json:"unasked,omitempty"`
}

// answerSchema puts the reason first, so that the ruling can follow from it.
const answerSchema = `{"type":"object","additionalProperties":false,"required":["reason","warranted","certainty"],
	"properties":{"reason":{"type":"string"},"warranted":{"type":"boolean"},"certainty":{"type":"string","enum":["low","medium","high"]}}}`

const maxReasonBytes = 600

// confidences are by whether the judge finds a call warranted, and how sure it is.
var confidences = map[bool]map[string]float64{
	true:  {"low": 0.6, "medium": 0.8, "high": 0.95},
	false: {"low": 0.4, "medium": 0.2, "high": 0.05},
}

var fenced = regexp.MustCompile("(?s)^\\s*```(?:json)?(.*)```\\s*$")

// parseRuling accepts the object that was asked for, perhaps as a code block, and
// nothing else. Digging one out of prose could find an object that the judge merely quoted.
func parseRuling(answer string, err error) (Ruling, error) {
	if err != nil {
		return Ruling{}, err
	}
	v, err := canon.Parse([]byte(fenced.ReplaceAllString(answer, "$1")))
	if err != nil {
		return Ruling{}, errors.New("the answer is not one JSON object; the endpoint must support answers that fit a JSON Schema")
	}
	fields, _ := v.(map[string]any)
	reason, hasReason := fields["reason"].(string)
	warranted, hasRuling := fields["warranted"].(bool)
	certainty, _ := fields["certainty"].(string)
	confidence, hasCertainty := confidences[warranted][certainty]
	if !hasReason || !hasRuling || !hasCertainty || len(fields) != 3 {
		return Ruling{}, errors.New("the answer does not fit the schema that was asked for")
	}
	reason = clip(strings.Join(strings.Fields(reason), " "), maxReasonBytes)
	return Ruling{Warranted: warranted, Confidence: confidence, Reason: canon.Printable(reason)}, nil
}
