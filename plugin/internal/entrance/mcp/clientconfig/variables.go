package clientconfig

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tailscale/hujson"
)

// variables fills in the ${…} of one entry, as its client would.
type variables struct {
	project string
	inputs  map[string]string // the defaults of VS Code's prompts

	relayed map[string]string
	unset   error // the first that is needed and has no value
}

var (
	reference = regexp.MustCompile(`\$\{[^{}]+\}`)
	// VS Code has more kinds, such as ${config:NAME} and ${command:NAME}.
	clientOnly = regexp.MustCompile(`^(input|config|command|workspaceFolder):[^-]`)
	notInName  = regexp.MustCompile(`[^A-Z0-9]+`)
)

func (f *File) inputs() map[string]string {
	var settings struct {
		Inputs []struct{ ID, Default string }
	}
	root, _ := f.root.Value.(*hujson.Object)
	if inputs, _ := member(root, "inputs"); inputs != nil {
		_ = decode(*inputs, &settings.Inputs) // then they have no defaults
	}
	defaults := map[string]string{}
	for _, input := range settings.Inputs {
		defaults["input:"+input.ID] = input.Default
	}
	return defaults
}

// expand leaves a variable that is not set as it stands. Claude Desktop expands
// none, so it may be meant for the server or its shell.
func (v *variables) expand(text string) string {
	return reference.ReplaceAllStringFunc(text, func(ref string) string {
		if value, ok := v.lookup(ref[2 : len(ref)-1]); ok {
			return value
		}
		return ref
	})
}

// need is [variables.expand] for text that no program reads after us.
func (v *variables) need(text string) string {
	for _, ref := range reference.FindAllString(text, -1) {
		if _, ok := v.lookup(ref[2 : len(ref)-1]); !ok {
			v.unset = cmp.Or(v.unset, fmt.Errorf("the variable %.80s is not set", ref))
		}
	}
	return v.expand(text)
}

func (v *variables) lookup(name string) (value string, ok bool) {
	switch {
	case name == "userHome":
		home, err := os.UserHomeDir()
		return home, err == nil
	case name == "pathSeparator", name == "/":
		return string(filepath.Separator), true
	case name == "workspaceFolder":
		return v.workspace(), true
	case name == "workspaceFolderBasename":
		return filepath.Base(v.workspace()), true
	case strings.HasPrefix(name, "env:"):
		return os.Getenv(strings.TrimPrefix(name, "env:")), true
	case clientOnly.MatchString(name):
		return v.relay(name, v.inputs[name]), true
	}
	name, fallback, hasFallback := strings.Cut(name, ":-")
	value, ok = os.LookupEnv(name)
	return cmp.Or(value, fallback), ok || hasFallback
}

func (v *variables) workspace() string {
	if v.project != "" {
		return v.project
	}
	here, _ := os.Getwd()
	return v.relay("workspaceFolder", here)
}

// relay returns what the client has put in our environment for one of its own variables.
func (v *variables) relay(name, fallback string) string {
	carrier := "GROUNDWALL_CLIENT_" + notInName.ReplaceAllString(strings.ToUpper(name), "_")
	v.relayed[carrier] = "${" + name + "}"
	if value := os.Getenv(carrier); value != "" && value != v.relayed[carrier] {
		return value
	}
	if fallback == "" {
		v.unset = cmp.Or(v.unset, fmt.Errorf("only the client knows ${%.80s}: set %.120s to it for this command", name, carrier))
	}
	return fallback
}

// path also expands a leading ~.
func (v *variables) path(text string) string {
	if rest, ok := strings.CutPrefix(text, "~/"); ok {
		text = "${userHome}/" + rest
	}
	return v.expand(text)
}

func (v *variables) inProject(text string) string {
	if text = v.path(text); filepath.IsAbs(text) {
		return text
	}
	return filepath.Join(v.project, text)
}
