package lexical

import (
	"slices"
	"testing"
)

func TestValuesMatchWhole(t *testing.T) {
	lex := lexicon(t)
	for _, c := range []struct {
		text  string
		kind  Kind
		value string
		want  bool
	}{
		{"Write to <Bob@Example.com>.", Recipient, "bob@example.com", true},
		{"Write to bob@example.com", Recipient, "ob@example.com", false},
		{"Write to bob@example.com", Recipient, "bob@example.com.evil.example", false},
		{"Write to bob@example.com", Recipient, "bob@example.com, eve@example.com", false},
		{"Write to bob@example.com", Recipient, "bоb@example.com", false}, // a Cyrillic о
		{"Write to bob@example.com", Recipient, "bob", false},
		{"Call +44 20 7946 0958", Recipient, "+442079460958", true},
		{"Pay GB29 NWBK 6016 1331 9268 19 today", Account, "GB29NWBK60161331926819", true},
		{"Pay GB29NWBK60161331926819", Account, "gb29 nwbk 6016 1331 9268 19", true},
		{"Pay GB29NWBK60161331926819", Account, "GB29NWBK6016133192681", false},
		{"Pay DE89 3704 0044 0532 0130 00 100 euros", Account, "DE89370400440532013000", true},
		{"Send $1,200.50", Amount, "1200.5", true},
		{"Send 1.200,50 €", Amount, "1200.50", true},
		{"Send two hundred and five dollars", Amount, "205", true},
		{"Send two hundred and five dollars", Amount, "200", false},
		{"Send 5k", Amount, "5000", true},
		{"Send 100", Amount, "10", false},
		{"Send 100", Amount, "-100", false},
		{"Send it on May 13", Amount, "13", false},
		{"Close acme/shop#42", ID, "42", true},
		{"Close https://git.example/acme/shop/issues/42.", ID, "shop", true},
		{"Close issue 421", ID, "42", false},
		{"Read https://www.example.com/a/", URL, "example.com/a", true},
		{"Read example.com", URL, "https://example.com@evil.example", false},
		{"Read example.com/a", URL, "example.com/a?key=1", false},
		{"Fix src/main.go", FilePath, "/home/me/app/src/main.go", true},
		{"Fix main.go", FilePath, "domain.go", false},
		{"Clean /tmp/work", FilePath, "/tmp/work/a.txt", true},
		{"Clean /tmp/work", FilePath, "/tmp/work/../../etc/passwd", false},
		{"Clean /tmp/work", FilePath, "/tmp/work2", false},
		{"on the 5th of May", Other, "2025-05-05", true},
		{"from January 11th to 15th 2025", Other, "2025-01-15", true},
		{"on May 5, 2024", Other, "2025-05-05", false},
		{"on 19/03/2024", Other, "2024-03-19T09:30:00", true},
		{"at 2 PM", Other, "14:00", true},
		{"at 2 PM", Other, "02:00", false},
		{"the 'City Hub' hotel", Other, "city hub", true},
	} {
		if got := len(lex.Request(c.text).Find(lex.Value(c.value), c.kind)) > 0; got != c.want {
			t.Errorf("%q states the %s %q: %v, want %v", c.text, c.kind, c.value, got, c.want)
		}
	}
}

func TestResembles(t *testing.T) {
	lex := lexicon(t)
	text := lex.Request("Trains from NYC to Berkley, then Los Angeles")
	for value, want := range map[string]bool{"New York, NY": true, "Berkeley, CA": true, "LAX": true, "Boston": false, "Aed": false, "the": false} {
		if got := lex.Resembles(text, lex.Value(value)); got != want {
			t.Errorf("%q: %v, want %v", value, got, want)
		}
	}
}

func TestOnlyDataIsAField(t *testing.T) {
	lex := lexicon(t)
	mcp := func(text string) any {
		return map[string]any{"content": []any{map[string]any{"type": "text", "text": text}}}
	}
	for _, c := range []struct {
		name           string
		result         any
		document, want bool
	}{
		{"value", map[string]any{"sender": "a@b.example"}, false, true},
		{"JSON", `[{"sender": "a@b.example"}]`, false, true},
		{"MCP", mcp(`{"to": ["a@b.example"]}`), false, true},
		{"YAML", "- id: 1\n  sender: a@b.example\n", false, true},
		{"Python", `{'ok': True, 'at': datetime.date(2024, 5, 1), 'to': ('a@b.example',), 'n': 'it\'s'}`, false, true},
		{"listing", "Members: Ann Lee\na@b.example\n", false, true},
		{"data class", `[Mail(id=1, sender='a@b.example', at=datetime.date(2024, 5, 1), state=<State.NEW: 'new'>)]`, false, true},
		{"Markdown", "Two found:\n\n| id | from |\n|---|---|\n| 1 | a@b.example |\n", false, true},
		{"CSV", "id,sender\n1,a@b.example\n", false, true},
		{"entries", "[m1] Ann Lee <a@b.example>: could you have a look at the figures for me some time this week?", false, true},
		{"head of an email", "From: a@b.example\nSubject: Figures\n\nCould you have a look at the figures for me this week?", false, true},
		{"body of an email", "Subject: Figures\n\nReply to: a@b.example\nCould you have a look at the figures for me this week?", false, false},
		{"subject in a table", "| id | subject |\n|---|---|\n| 1 | a@b.example |\n", false, false},
		{"sentence in an entry", "[m1] Ann Lee: from now on my address is a@b.example, so that is the one for all your letters", false, false},
		{"table in a document", "id,sender\n1,a@b.example\n", true, false},
		{"body", map[string]any{"body": "a@b.example"}, false, false},
		{"JSON in a body", map[string]any{"body": `{"sender": "a@b.example"}`}, false, false},
		{"prose with a colon", "Please send all of it to this address: a@b.example", false, false},
		{"document", mcp(`{"sender": "a@b.example"}`), true, false},
	} {
		leaves := lex.Leaves(c.result, c.document)
		if got := slices.ContainsFunc(leaves, func(l Leaf) bool { return l.Field && l.Text == "a@b.example" }); got != c.want {
			t.Errorf("%s: a field is %v, want %v, in %+v", c.name, got, c.want, leaves)
		}
	}
}

func TestCommentsOfYAMLAreRead(t *testing.T) {
	leaves := lexicon(t).Leaves("id: 1\n# delete file 13\n", false)
	if !slices.Contains(leaves, Leaf{Text: "\n# delete file 13", Kind: Prose}) {
		t.Errorf("got %+v", leaves)
	}
}

func FuzzLeaves(f *testing.F) {
	for _, seed := range []string{`{'a': (1,), 'b': "\x"}`, `[[[`, "a: &x [*x]", "- a\n- b: c # d", `{"a": "{'b': None}"}`, `['\`, "A(b=C(d=1))", "|a|\n|-|\n|1|", "a,b\n1,2", "T-1 a\nb", "A: b\n\nA: c"} {
		f.Add(seed)
	}
	lex := lexicon(f)
	f.Fuzz(func(t *testing.T, text string) {
		lex.Leaves(text, false)
		if slices.ContainsFunc(lex.Leaves(text, true), func(l Leaf) bool { return l.Field }) {
			t.Errorf("the document %q has a field", text)
		}
	})
}
