package hook

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Deadline is how long a hook may take. An agent lets a call run when its hook
// times out, so we give up, and block, well before the agent does.
const Deadline = 100 * time.Second

const agentTimeout = 120 * time.Second

// A kind is what an event tells us.
type kind int

const (
	prompted kind = iota + 1
	calling
	returned
	failed
	answered // the assistant has finished its reply
	started  // a session begins, or goes on from an earlier one
)

// An Agent is a coding agent whose hooks we speak.
type Agent struct {
	Name string

	events map[string]kind
	// projectVariable names the project's folder, if the agent sets one.
	projectVariable string
	// asksIn lists the permission modes in which the answer "ask" is sure to
	// reach a person. Codex runs the tool on that answer, and Gemini CLI does
	// not promise to know it.
	asksIn []string
	// yieldsAfter, unless 0, is how soon the model may get a running command's
	// output with no event. The result's event then has only the rest.
	yieldsAfter time.Duration

	// The user's settings file is settingsFile in settingsDir of their home,
	// unless a variable moves one of those folders.
	homeVariable, dirVariable, settingsDir, settingsFile string
	// options are the agent's own members of a hook's entry in that file, and
	// blocking are further ones for a hook whose failure must block.
	options, blocking string
}

var agents = map[string]*Agent{
	"claude": {
		Name:            "claude",
		events:          map[string]kind{"UserPromptSubmit": prompted, "PreToolUse": calling, "PostToolUse": returned, "PostToolUseFailure": failed, "Stop": answered, "SessionStart": started},
		projectVariable: "CLAUDE_PROJECT_DIR",
		asksIn:          []string{"default", "acceptEdits", "plan", "auto"},
		dirVariable:     "CLAUDE_CONFIG_DIR", settingsDir: ".claude", settingsFile: "settings.json",
		options: fmt.Sprintf(`"timeout": %.0f`, agentTimeout.Seconds()), blocking: `, "onFailure": "block"`,
	},
	"codex": {
		Name:        "codex",
		events:      map[string]kind{"UserPromptSubmit": prompted, "PreToolUse": calling, "PostToolUse": returned, "Stop": answered, "SessionStart": started},
		yieldsAfter: 250 * time.Millisecond,
		dirVariable: "CODEX_HOME", settingsDir: ".codex", settingsFile: "hooks.json",
		options: fmt.Sprintf(`"timeout": %.0f`, agentTimeout.Seconds()),
	},
	"gemini": {
		Name:            "gemini",
		events:          map[string]kind{"BeforeAgent": prompted, "BeforeTool": calling, "AfterTool": returned, "AfterAgent": answered, "SessionStart": started},
		projectVariable: "GEMINI_PROJECT_DIR",
		homeVariable:    "GEMINI_CLI_HOME", settingsDir: ".gemini", settingsFile: "settings.json",
		options: fmt.Sprintf(`"name": "groundwall", "timeout": %d`, agentTimeout.Milliseconds()),
	},
}

// Agents returns the names of the agents.
func Agents() []string { return slices.Sorted(maps.Keys(agents)) }

// Find returns the agent of that name.
func Find(name string) (*Agent, error) {
	if a := agents[name]; a != nil {
		return a, nil
	}
	return nil, fmt.Errorf("unknown agent %q; the agents are %v", name, Agents())
}

// Settings returns the path of the file that holds the user's hooks.
func (a *Agent) Settings() (string, error) {
	if dir := os.Getenv(a.dirVariable); dir != "" {
		return filepath.Join(dir, a.settingsFile), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv(a.homeVariable), home), a.settingsDir, a.settingsFile), err
}
