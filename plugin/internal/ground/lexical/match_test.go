package lexical

import (
	"slices"
	"testing"
)

func TestWords(t *testing.T) {
	for text, want := range map[string][]string{
		"getHTTPStatus_v2":    {"get", "http", "status", "v"},
		"Events_3_BuyTickets": {"events", "buy", "tickets"},
		"list my PRs":         {"list", "my", "prs"},
		"Cafe\u0301 删除":       {"café", "删", "除"},
		"":                    nil,
	} {
		if got := Words(text); !slices.Equal(got, want) {
			t.Errorf("Words(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestDerive(t *testing.T) {
	tool := Tool{
		Name: "list_issues", Aliases: []string{"show the tickets", ""}, Tags: []string{"bug tracker"},
		Description: "List the issues of a repository.",
	}
	for span, want := range map[string][]Mode{
		"List the open issue":         {Exact, Keyword},
		"call list_issues":            {Exact, Keyword},
		"Show me every ticket":        {Alias},
		"what is in the bug tracker?": {Tag},
		"delete the repositories":     {Keyword},
		"one of the tickets":          nil,
		"":                            nil,
	} {
		var got []Mode
		for _, mode := range append(Modes(), "embedding") {
			if Derive(mode, span, tool) {
				got = append(got, mode)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", span, got, want)
		}
	}
}
