package registry

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

const pinsVersion = json.Number("1")

// Pins is the generated file of one server, groundwall/pins/SERVER/data.json.
// It holds only what the server published; what people write is a [Review].
type Pins struct {
	Tools map[string]Pin
}

// Pin is one tool of [Pins].
type Pin struct {
	// Definition is the tool as published, in MCP's shape.
	Definition map[string]any
	// Previous is a second definition, accepted during an upgrade.
	Previous map[string]any
	// Changed says that the behaviour has changed since the tool was first
	// pinned, so that reviewed values count only once they are confirmed.
	Changed bool
}

// The length is checked apart: a counted repeat of these classes is slow to compile.
var serverName = regexp.MustCompile(`^[\pL\pN_@][\pL\pN_.@+-]*$`)

// CheckServerName refuses a name that cannot be a folder and the first half of an id.
func CheckServerName(name string) error {
	if utf8.RuneCountInString(name) > 128 || !serverName.MatchString(name) {
		return fmt.Errorf("server name %.60q must be 1 to 128 letters, digits and any of _.@+-, and not start with .+-", name)
	}
	return nil
}

// ReadPins reads the JSON value of a pins file.
func ReadPins(v any) (*Pins, error) {
	file, _ := v.(map[string]any)
	tools, ok := file["tools"].(map[string]any)
	if !ok || file["version"] == nil {
		return nil, errors.New("not a file that groundwall pin wrote")
	}
	if version, _ := canon.Encode(file["version"]); strings.Trim(string(version), `"`) != pinsVersion.String() {
		return nil, fmt.Errorf("pins of format %s need a newer groundwall", version)
	}
	pins := &Pins{Tools: make(map[string]Pin, len(tools))}
	for name, v := range tools {
		fields, _ := v.(map[string]any)
		var pin Pin
		if pin.Definition, ok = fields["definition"].(map[string]any); !ok {
			return nil, fmt.Errorf("tool %q has no definition", name)
		}
		pin.Previous, _ = fields["previous"].(map[string]any)
		pin.Changed, _ = fields["changed"].(bool)
		pins.Tools[name] = pin
	}
	return pins, nil
}

// Value returns the JSON value of the pins file.
func (p *Pins) Value() map[string]any {
	tools := make(map[string]any, len(p.Tools))
	for name, pin := range p.Tools {
		fields := map[string]any{"definition": pin.Definition}
		if pin.Previous != nil {
			fields["previous"] = pin.Previous
		}
		if pin.Changed {
			fields["changed"] = true
		}
		tools[name] = fields
	}
	return map[string]any{"version": pinsVersion, "tools": tools}
}

// Marshal returns the text of the pins file, sorted and indented to diff well.
func (p *Pins) Marshal() ([]byte, error) {
	compact, err := canon.Encode(p.Value())
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = json.Indent(&text, append(compact, '\n'), "", "  ")
	return text.Bytes(), err
}

func (p Pin) tool(server string, review Review) (*Tool, error) {
	tool, err := NewTool(server, p.Definition, review)
	if err != nil {
		return nil, err
	}
	if p.Previous != nil {
		if tool.Previous, err = NewTool(server, p.Previous, review); err != nil {
			return nil, fmt.Errorf("previous definition: %w", err)
		}
	}
	if review.Confirmed != tool.BehaviorHash && (review.Confirmed != "" || p.Changed && review.judgesBehavior()) {
		err = tool.distrustReview(p.Definition)
	}
	return tool, err
}
