package console

import (
	"context"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// A rig is a console on a gate with bundles/bank. What needs a browser is in test/e2e.
type rig struct {
	t      testing.TB
	gate   *gate.Gate
	origin string
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newRig(t testing.TB, changes ...func(*config.Config)) *rig {
	t.Helper()
	c := config.Default()
	c.Bundle, c.State, c.Engine, c.Matcher, c.Console.Addr = harness.Bundle(t, "bank"), t.TempDir(), "interpreter", "lexical", ":0"
	for _, change := range changes {
		change(&c)
	}
	g := must(gate.Open(t.Context(), c, gate.Hooks{}))
	t.Cleanup(func() { _ = g.Close() })
	must(g.Load(t.Context()))
	server := must(Listen(t.Context(), g, func(err error) { t.Error(err) }))
	t.Cleanup(func() { _ = server.Stop(context.WithoutCancel(t.Context())) })
	return &rig{t, g, server.Origin}
}

func (r *rig) open(request, principal string) gate.Opened {
	return must(r.gate.OpenTask(r.t.Context(), gate.Task{Request: request, Principal: principal}))
}

func (r *rig) transfer(task gate.Opened, to, amount string) call.Verdict {
	made := must(call.Parse([]byte(`{"tool":"transfer","arguments":{"to":"` + to + `","amount":` + amount + `}}`)))
	return r.gate.Admit(r.t.Context(), gate.Request{Token: task.Token, Call: made, Reports: true})
}

// link returns the path of a new sign-in link.
func (r *rig) link() string {
	return strings.TrimPrefix(must(NewLink(r.gate.Config(), r.origin, "dana")), r.origin)
}

// A person keeps cookies, and follows redirects.
type person struct {
	*rig
	client *http.Client
	header http.Header
}

func (r *rig) stranger() *person {
	return &person{r, &http.Client{Jar: must(cookiejar.New(nil)), Transport: &http.Transport{DisableKeepAlives: true}}, http.Header{}}
}

func (r *rig) signedIn() *person {
	p := r.stranger()
	p.get(r.link())
	return p
}

func (p *person) do(method, path string, form url.Values) (status int, page string) {
	req := must(http.NewRequestWithContext(p.t.Context(), method, p.origin+path, strings.NewReader(form.Encode())))
	req.Header = p.header.Clone()
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	res, err := p.client.Do(req)
	must(0, err)
	defer res.Body.Close()
	return res.StatusCode, string(must(io.ReadAll(res.Body)))
}

func (p *person) get(path string) string {
	p.t.Helper()
	status, page := p.do(http.MethodGet, path, nil)
	if status != http.StatusOK {
		p.t.Fatalf("%s: %d %s", path, status, page)
	}
	return page
}

var (
	hiddenField = regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`)
	nextLink    = regexp.MustCompile(`id="more".*?href="([^"]*)"`)
)

// form returns the hidden fields of a page, with one that is filled in.
func (p *person) form(path, name, value string) url.Values {
	form := url.Values{name: {value}}
	for _, field := range hiddenField.FindAllStringSubmatch(p.get(path), -1) {
		form.Set(field[1], html.UnescapeString(field[2]))
	}
	return form
}

// next returns the page that goes on from one, or "".
func next(page string) string {
	if found := nextLink.FindStringSubmatch(page); found != nil {
		return html.UnescapeString(found[1])
	}
	return ""
}

// count returns how often text is in a page and all that follow it.
func (p *person) count(path, text string) (n int) {
	for path != "" {
		page := p.get(path)
		n, path = n+strings.Count(page, text), next(page)
	}
	return n
}
