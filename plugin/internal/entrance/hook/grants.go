package hook

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// typed returns a command of ours as a person would type it, to reach this hook's ledger.
func (h *Hook) typed(args ...string) string {
	words := slices.Concat([]string{"groundwall"}, args, h.LedgerFlags)
	for i, word := range words {
		words[i], _ = syntax.Quote(word, syntax.LangBash) // only a NUL cannot be quoted, and no path has one
	}
	return strings.Join(words, " ")
}

// GrantCommand returns the command that gives some grants for a project.
func (h *Hook) GrantCommand(project string, grants []call.Grant) string {
	args := []string{"grants", "add"}
	for _, grant := range grants {
		if grant.Kind != call.GrantCommand {
			args = append(args, "--"+grant.Kind)
		}
		args = append(args, grant.Value)
	}
	return h.typed(append(args, "--project", project)...)
}

// Limits of [LikelyCalls].
const (
	maxGuideBytes    = 1 << 20
	maxGuideCommands = 200
)

// LikelyCalls guesses what an agent will do in a project: it will work in the
// repository's other work trees, and run the commands that its guides show.
func LikelyCalls(project string) (calls []call.Call) {
	add := func(tool, argument, value string) {
		calls = append(calls, call.Call{Tool: builtinServer + "/" + tool, Arguments: map[string]any{folderArgument: project, argument: value}})
	}
	links, _ := filepath.Glob(filepath.Join(globEscaper.Replace(project), ".git/worktrees/*/gitdir"))
	for _, link := range links {
		if tree := filepath.Dir(strings.TrimSpace(readGuide(link))); filepath.IsAbs(tree) {
			add("Write", "file_path", filepath.Join(tree, "README.md"))
		}
	}
	var commands []string
	for _, name := range []string{"AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md", "CONTRIBUTING.md"} {
		commands = append(commands, shownCommands(readGuide(filepath.Join(project, name)))...)
	}
	for _, command := range commands[:min(len(commands), maxGuideCommands)] {
		add("Bash", "command", command)
	}
	return calls
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

// readGuide returns the text of a plain file of modest size, or "".
func readGuide(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxGuideBytes {
		return ""
	}
	text, _ := os.ReadFile(path)
	text, _ = canon.Text(text)
	return string(text)
}

// shownCommands returns the lines of a Markdown text's shell blocks that start with an installed program.
func shownCommands(markdown string) (commands []string) {
	for _, block := range regexp.MustCompile("(?ms)^[ \t]*```(\\w*)[^\\n]*\\n(.*?)^[ \t]*```").FindAllStringSubmatch(markdown, -1) {
		if !slices.Contains([]string{"", "sh", "bash", "zsh", "shell", "console"}, block[1]) {
			continue
		}
		for line := range strings.Lines(block[2]) {
			line = strings.TrimPrefix(strings.TrimSpace(line), "$ ")
			program, _, _ := strings.Cut(line, " ")
			if _, err := exec.LookPath(program); err == nil && !slices.Contains(commands, line) {
				commands = append(commands, line)
			}
		}
	}
	return commands
}
