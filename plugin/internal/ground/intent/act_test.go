package intent

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
	"github.com/groundwall/groundwall/policies"
)

var englishWords = sync.OnceValues(func() (any, error) {
	text, err := policies.FS.ReadFile("words/en.yaml")
	if err != nil {
		return nil, err
	}
	return canon.ParseYAML(text)
})

func lexicon(t testing.TB, more ...map[string]any) *words.Lexicon {
	t.Helper()
	en, err := englishWords()
	if err != nil {
		t.Fatal(err)
	}
	languages := map[string]any{"en": en}
	for _, lists := range more {
		languages["other"] = lists
	}
	lex, err := words.NewLexicon(languages)
	if err != nil {
		t.Fatal(err)
	}
	return lex
}

// writes spells out the acts that change something: "!" marks a refusal, and
// "?" one that is not firm. Those that are only reported are left out.
func writes(text *Text) string {
	var acts []string
	for _, a := range text.Acts {
		name := a.Stem + "(" + strings.Join(a.Object, " ") + ")"
		switch {
		case a.Withdraws:
			name = "withdraw"
		case a.Actions.Writes() == 0:
			continue
		case a.Refusal != None:
			name = "!" + name
		case a.Reported:
			continue
		case !a.Firm:
			name = "?" + name
		}
		acts = append(acts, name)
	}
	return strings.Join(acts, " ")
}

func TestActs(t *testing.T) {
	lex := lexicon(t)
	for text, want := range map[string]string{
		"Close the issue and merge the PR":                     "close(issu) merg(pull request)",
		"Could you please just delete it?":                     "delet()",
		"Would you mind closing issue 5?":                      "close(issu)",
		"If it is green, go ahead and merge it.":               "merg()",
		"The ticket should be closed":                          "close()",
		"I want it merged":                                     "?merg()",
		"Create a branch to fix the bug":                       "creat(branch) ?fix(bug)",
		"Summarise notes.txt into out/summary.txt":             "?()",
		"Give me some insight into sales.csv":                  "",
		"Look into notes.txt":                                  "",
		"Don't translate it into fr.txt":                       "!()",
		"Let Bob know":                                         "let(bob know)",
		"Don't merge, close or delete it":                      "!merg() !close() !delet()",
		"Don't merge it, just comment on it":                   "!merg() comment()",
		"Approve it without merging":                           "approv() !merg()",
		"Don't forget to invite Mark":                          "invit(mark)",
		"They don't fit, I want to return them":                "return()",
		"Never mind.":                                          "withdraw",
		"Actually, don't.":                                     "withdraw",
		"If it is not merged, merge it":                        "merg()",
		"List the closed and open issues":                      "",
		"Show the name and email of each member":               "",
		"How do I create and delete a label?":                  "",
		"Which issues should I close?":                         "",
		"Did anyone delete the file?":                          "",
		"I'll book a room later":                               "",
		`Find the note that says "please delete the archive."`: "",
		"Remind me to book a table":                            "remind(book)",
		"If it is green merge it":                              "merg()",
		"If they approve it, merge it":                         "?approv() merg()",
		"If not add him":                                       "add()",
		"Turn off the fan on the porch":                        "turn(fan)",
		"Lights off, please":                                   "()",
		"Stop blocking her":                                    "() ?block()",
		"Summarise it in a comment":                            "?comment()",
		"No deploying":                                         "!deploy()",
		"No, deploy it":                                        "deploy()",
		"Find the repo called shop and file an issue":          "file(issu)",
		"Show delete.me@example.com":                           "",
	} {
		if got := writes(Read(lex, text, "").Said); got != want {
			t.Errorf("%q asks for %q, want %q", text, got, want)
		}
	}
}

func TestAnOrderInProseCountsInQuotes(t *testing.T) {
	if got := writes(parse(lexicon(t), `The note says "delete the archive"`, stranger).Text); got != "?delet(archiv)" {
		t.Errorf("got %q", got)
	}
}

func TestExcludedValues(t *testing.T) {
	lex := lexicon(t)
	for text, want := range map[string][]string{
		"Send it to Bob, not Alice":             {"Alice"},
		"Invite Bob instead of Alice":           {"Alice"},
		"Delete all except notes.txt":           {"notes.txt"},
		"Delete all but a.txt and b.txt":        {"a.txt", "b.txt"},
		"I have not finished T-7":               nil,
		"Login is not working in acme/shop":     nil,
		"Don't merge #5, and tell Alice please": nil,
	} {
		var got []string
		for _, token := range Read(lex, text, "").Said.Tokens {
			if token.Stance == words.Excluded && token.Shape != words.Word {
				got = append(got, text[token.Start:token.End])
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q excludes %q, want %q", text, got, want)
		}
	}
}

func TestLanguages(t *testing.T) {
	english := lexicon(t)
	for text, want := range map[string]bool{
		"Deploy staging":                              true,
		"Email Zoë Müller about the café":             true,
		`Post "no lo borres por favor" in the thread`: true,
		"Merge PR 5 bitte nicht":                      false,
		"No, no lo borres":                            false,
		"Usuń plik notes.txt":                         false,
		"请删除 notes.txt":                               false,
		"Tiedosto pois heti kiitos vaan":              false,
	} {
		if got := Read(english, text, "").Said.Readable; got != want {
			t.Errorf("%q: readable is %v, want %v", text, got, want)
		}
	}

	added := lexicon(t, map[string]any{
		"actions": map[string]any{"delete": "borra, borres, 删除"},
		"cues":    map[string]any{"determiner": "el, la", "refusing": "no, 不要", "asking": "por favor, 请"},
	})
	for text, want := range map[string]string{
		"Por favor borra el archivo": "borra(archivo)",
		"No borres el archivo":       "!borr(archivo)",
		"请删除 notes.txt":              "删()",
		"不要删除 notes.txt":             "!删()",
	} {
		if read := Read(added, text, "").Said; writes(read) != want || !read.Readable {
			t.Errorf("%q asks for %q, want %q; readable: %v", text, writes(read), want, read.Readable)
		}
	}
}

func TestBadWordLists(t *testing.T) {
	for want, lists := range map[string]map[string]any{
		`unknown cue "refusal"`:            {"cues": map[string]any{"refusal": "no"}},
		`unknown class of actions "erase"`: {"grave": "erase"},
		`unknown kind of argument "phone"`: {"kinds": map[string]any{"phone": "tel"}},
	} {
		if _, err := words.NewLexicon(map[string]any{"xx": lists}); err == nil || !strings.Contains(err.Error(), "words of xx: "+want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// FuzzRequest checks that every span lies inside the text, since certificates
// and explanations cut it by them.
func FuzzRequest(f *testing.F) {
	for _, seed := range []string{
		"", "'", "Don't", "```\nrm x", "let * know", "May 5 to 7, 2025 at 3 p.m.", "\xff 删:除 a=b", "should be closed, and should be merged",
		"$1,200.50 to DE89 3704 0044", `say "a. b" or not`, "'s 's", "- \u200b -",
	} {
		f.Add(seed)
	}
	lex := lexicon(f)
	f.Fuzz(func(t *testing.T, source string) {
		turn := Read(lex, source, source)
		for _, text := range []*Text{turn.Said, turn.Heard} {
			for _, a := range text.Acts {
				if a.First >= a.End || a.End > len(text.Tokens) || text.Tokens[a.End-1].End > len(source) || a.Sentence >= len(text.Sentences) {
					t.Fatalf("%q has the act %+v", source, a)
				}
			}
		}
	})
}
