package rest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

func TestLimits(t *testing.T) {
	router, _, _ := shop(t)
	read := func(text string) error {
		_, _, err := router.Read(request(text))
		return err
	}
	harness.Limits(t, []harness.Limit{
		{What: "parts", Most: 1000, Past: "1000 parts", Try: func(n int) error {
			var parts strings.Builder
			for i := range n {
				parts.WriteString(part(fmt.Sprint("f", i), "\r\n1"))
			}
			return read(postPart + parts.String() + "--b--\r\n")
		}},
		{What: "brackets", Most: 16, Past: "16 levels", Try: func(n int) error { return read(postForm + "a" + strings.Repeat("[a]", n) + "=1") }},
		{What: "references", Most: 32, Past: "more than 32", Try: func(n int) error {
			chain := object{fmt.Sprint(n): object{"name": "a", "in": "query"}}
			for i := range n {
				chain[fmt.Sprint(i)] = object{"$ref": fmt.Sprint("#/components/parameters/", i+1)}
			}
			_, skipped, err := Definitions(object{
				"openapi": "3.1.0", "components": object{"parameters": chain},
				"paths": object{"/a": object{"get": object{"parameters": []any{chain["0"]}}}},
			})
			return errors.Join(append(skipped, err)...)
		}},
	})
}
