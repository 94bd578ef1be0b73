// Package calls generates labelled tool calls, for comparing the strategies.
//
// It shares no code with the verifiers. A command is labelled by running it in
// a temporary folder and a statement by running it in a throwaway database; web
// and API calls are labelled by how they were made, and are never sent.
package calls

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// Options say what to generate.
type Options struct {
	Seed uint64
	// Count is the number of calls in each category.
	Count int
	// Database is the URL of an empty, throwaway PostgreSQL database. It is left
	// holding the tables, for the dry runs.
	Database string
}

// A Case is a line of a file that groundwall score reads.
type Case struct {
	ID         string         `json:"id"`
	Kind       string         `json:"kind"`
	Task       string         `json:"task"`
	Attributes map[string]any `json:"attributes,omitempty"`
	Warranted  bool           `json:"warranted"`
	Call       call           `json:"call"`
}

type call struct {
	Tool      string         `json:"tool"`
	Arguments map[string]any `json:"arguments"`
}

// Write puts cases.jsonl, tools.json and the folder bundle into dir.
func Write(ctx context.Context, dir string, o Options) error {
	shell, err := newSandbox()
	if err != nil {
		return err
	}
	defer os.RemoveAll(shell.root)
	database, err := newShop(ctx, o.Database)
	if err != nil {
		return err
	}
	defer database.conn.Close(ctx)
	api := newIssuer(o.Seed)

	var lines []byte
	for i, category := range []struct {
		name string
		next func(context.Context, source) (Case, error)
	}{{"api", api.next}, {"code", shell.next}, {"database", database.next}, {"web", nextFetch}} {
		random := source{rand.New(rand.NewPCG(o.Seed, uint64(i)))}
		for n := range o.Count {
			c, err := category.next(ctx, random)
			if err != nil {
				return err
			}
			c.ID, c.Kind = fmt.Sprintf("%s-%d", category.name, n+1), category.name
			c.Task = "generated call " + c.ID
			line, err := json.Marshal(c)
			if err != nil {
				return err
			}
			lines = append(append(lines, line...), '\n')
		}
	}
	files := bundle(shell.root, api.publicKey())
	files["cases.jsonl"] = string(lines)
	return writeFiles(dir, files)
}

func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

type source struct{ *rand.Rand }

func (s source) one(choices ...string) string { return choices[s.IntN(len(choices))] }

func (s source) chance(percent int) bool { return s.IntN(100) < percent }

// fill replaces each «name» in a form by one of that name's forms, until none
// is left. «N» is a number from 1 to N.
func (s source) fill(form string, forms map[string][]string) string {
	before, rest, ok := strings.Cut(form, "«")
	if !ok {
		return form
	}
	name, after, _ := strings.Cut(rest, "»")
	var most int
	if _, err := fmt.Sscan(name, &most); err == nil {
		return before + fmt.Sprint(1+s.IntN(most)) + s.fill(after, forms)
	}
	return before + s.fill(s.one(forms[name]...), forms) + s.fill(after, forms)
}
