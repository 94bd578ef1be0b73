package console

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/groundwall/groundwall/plugin/internal/ledger/timeline"
)

//go:embed pages static
var files embed.FS

var helpers = template.FuncMap{
	"visible": timeline.Visible, "sentence": sentence, "excerpt": excerpt, "inBrief": inBrief, "minutes": minutes, "percent": percent,
	"latest": func(turns []string) []string { return turns[max(len(turns)-3, 0):] },
}

// pages has a set of templates for each file of that folder, laid into layout.html.
var pages = sync.OnceValue(func() map[string]*template.Template {
	all := map[string]*template.Template{}
	found, _ := files.ReadDir("pages")
	for _, file := range found {
		set := timeline.Templates("").Funcs(helpers)
		all[strings.TrimSuffix(file.Name(), ".html")] = template.Must(set.ParseFS(files, "pages/layout.html", "pages/"+file.Name()))
	}
	return all
})

// A frame is the data of layout.html.
type frame struct {
	Name, Title string
	Who         *session
	Page        any
}

// render writes a whole page, or nothing.
func (v *visit) render(status int, name, title string, page any) error {
	var text bytes.Buffer
	if err := pages()[name].ExecuteTemplate(&text, "layout.html", frame{name, title, v.who, page}); err != nil {
		return err
	}
	if v.done != nil {
		v.done() // a slow browser keeps nobody waiting
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = text.WriteTo(v.w) // the browser may have gone
	return nil
}

func static() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/static/{file}", http.FileServerFS(files))
	mux.HandleFunc("/static/timeline.css", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/css; charset=utf-8")
		_, _ = io.WriteString(w, string(timeline.CSS))
	})
	return mux
}

// sentence gives a message a capital and a full stop.
func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if word, _, _ := strings.Cut(text, " "); size > 0 && !strings.ContainsAny(word, "_./") { // a name keeps its case
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	if last, _ := utf8.DecodeLastRuneInString(text); size > 0 && !strings.ContainsRune(".!?", last) {
		text += "."
	}
	return text
}

func excerpt(text string) string {
	if short := fmt.Sprintf("%.400s", text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

// firstOf returns up to n items of a list, and how many it leaves out.
func firstOf[T any](list []T, n int) (first []T, more int) {
	return list[:min(n, len(list))], max(len(list)-n, 0)
}

// minutes says how far from now a time is.
func minutes(t time.Time) string {
	switch n := int(time.Until(t).Abs().Minutes()); {
	case n < 1:
		return "under a minute"
	case n < 120:
		return fmt.Sprintf("%d min", n)
	default:
		return fmt.Sprintf("%d hours", n/60)
	}
}
