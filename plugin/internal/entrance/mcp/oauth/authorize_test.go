package oauth

import (
	"net/url"
	"testing"
)

func TestOnlyAWebPageIsOpened(t *testing.T) {
	for page, opens := range map[string]bool{"https://login.example/a": true, "file://localhost/bin/sh?a": false, "vscode://localhost/a": false} {
		back, opened := &callback{answers: make(chan url.Values, 1)}, false
		back.answers <- url.Values{"code": {"c"}}
		if _, err := back.await(t.Context(), page, func(string) { opened = true }); opened != opens || opens != (err == nil) {
			t.Errorf("%s: opened %t, with %v", page, opened, err)
		}
	}
}
