package provenance

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

func TestALayoutGivesTheSameResult(t *testing.T) {
	lex := new(words.Lexicon)
	from := Origin{Tool: "search", Arguments: []Argument{{Name: "query", Text: "rent", Kind: words.Other}}, ThirdParty: []string{"body"}}
	for _, value := range []any{
		json.RawMessage(`{"mails": [{"id": 7, "from": "ann@example.com", "body": "The rent is due."}, {"id": 8, "tags": ["a"]}]}`),
		"1. rent.txt | 20 KB | ann@example.com\n2. tax.txt | 3 KB | bob@example.com",
	} {
		for _, room := range []int{30, 1000} {
			want := NewResult(lex, from, value, room)
			if got := NewResult(lex, from, want.Layout(), room); !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, want %+v", got, want)
			}
		}
	}
}
