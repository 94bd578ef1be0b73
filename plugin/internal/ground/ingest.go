package ground

import (
	"cmp"
	"crypto/sha256"
	"path"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
)

// add reads the next result into the index.
func (h *history) add(ix *Index, result Result) {
	at := len(h.tools)
	h.tools = append(h.tools, cmp.Or(result.Tool, "a resource"))
	if server, _, ok := strings.Cut(result.Tool, "/"); ok && !result.Failed {
		if _, used := h.servers[server]; !used {
			h.servers[server] = at
		}
	}
	text, err := canon.Encode([]any{result.Tool, result.Arguments, result.Value})
	key := sha256.Sum256(text)
	if err == nil && h.seen[key] {
		return
	}
	h.seen[key] = true

	arguments, wrote, document := ix.fetched(result)
	leaves := ix.lex.Leaves(result.Value, document || result.Failed || result.Tool == "")
	first, room := len(h.records), min(maxResultBytes, maxHistoryBytes-h.bytes)
	long := map[string]bool{}
	for _, leaf := range leaves {
		if len(leaf.Text) > 1024 { // MCP servers often give a text twice
			if long[leaf.Text] {
				continue
			}
			long[leaf.Text] = true
		}
		// What a result repeats of its call, the agent wrote: it vouches for nothing.
		for _, a := range arguments {
			if echo := wrote || result.Failed || !a.parameter.kind.Sensitive(); echo && (leaf.Text == a.text || result.Failed && len(a.text) > 3) {
				leaf.Text = strings.ReplaceAll(leaf.Text, a.text, "")
			}
		}
		if len(leaf.Text) > room {
			if leaf.Text, leaf.Field = leaf.Text[:room], false; h.cut < 0 {
				h.cut = at
			}
		}
		room, h.bytes = room-len(leaf.Text), h.bytes+len(leaf.Text)
		if document || len(leaves) > 0 && leaves[len(leaves)-1].Record <= 1 {
			leaf.Record = 0
		}
		for len(h.records) <= first+leaf.Record {
			h.records = append(h.records, at)
		}
		h.addLeaf(ix.lex, leaf, at, first+leaf.Record)
	}
	if len(h.records) == first+1 {
		for _, a := range arguments {
			h.subjects[first] = append(h.subjects[first], a.value.Key())
			if post(h.about, a.value.Key(), first); a.kind == lexical.FilePath {
				post(h.about, path.Base(a.value.Key()), first)
			} else if a.kind == lexical.URL {
				post(h.about, hostKey(a.value.Key()), first)
			}
		}
	}
}

// fetched returns the arguments of the call that gave a result, whether it was
// a write, and whether the result is a document: the content of one file or page.
func (ix *Index) fetched(result Result) (arguments []argument, wrote, document bool) {
	root, listing := undeclared, false
	if tool, err := ix.registry.Lookup(result.Tool); err == nil {
		root, wrote = ix.profile(tool).parameters(), ix.profile(tool).effect == Write
		listing = slices.ContainsFunc(lexical.Words(tool.Name), func(word string) bool { return ix.lex.Is(word, lexical.Listing) })
	}
	arguments = flatten(ix.lex, root, result.Arguments)
	return arguments, wrote, !listing && slices.ContainsFunc(arguments, func(a argument) bool {
		return a.kind == lexical.FilePath || a.kind == lexical.URL
	})
}

func (h *history) addLeaf(lex *lexical.Lexicon, leaf lexical.Leaf, result, record int) {
	text := lex.Prose(leaf.Text)
	if len(text.Tokens) == 0 {
		return
	}
	whole := ""
	if len(text.Tokens) <= maxFieldTokens {
		whole = lexical.Join(text.Tokens)
		h.addWhole(leaf, text, whole, record)
	}
	for _, t := range text.Tokens {
		if t.Shape == lexical.Number {
			h.numbers = append(h.numbers, number{parseNumber(t.Key), result})
		}
	}
	if leaf.Excerpt || leaf.Field && len(text.Tokens) == 1 {
		return
	}
	first, mentions := len(h.passages), text.Mentions
	for _, s := range text.Sentences {
		p := &passage{result: result, record: record, leaf: first, whole: whole, keys: " " + lexical.Join(s.Tokens) + " "}
		p.acts = slices.DeleteFunc(s.Acts, func(a lexical.Act) bool { return a.Negated || a.Stem == "" && a.Actions.Writes() == 0 })
		for _, t := range s.Tokens {
			if t.Shape == lexical.Code && strings.Contains(t.Key, "_") { // a tool's name, as in "call send_money"
				p.acts = append(p.acts, namedActs(lex, t)...)
			}
		}
		if len(p.acts) > 0 && len(text.Tokens) > 2 {
			p.views, p.vectors = []view{newView(lex, leaf.Text, s.Start, s.End)}, &lazy[[]semantic.Vector]{}
			h.orders = append(h.orders, int32(len(h.passages))) //nolint:gosec // maxHistoryBytes bounds it
			h.ordersOf[record] = append(h.ordersOf[record], h.orders[len(h.orders)-1])
			for _, t := range s.Tokens {
				p.shapes |= 1 << t.Shape
			}
			p.valued = slices.ContainsFunc(s.Tokens, isValue)
		} else {
			p.acts = nil
		}
		h.passages = append(h.passages, p)
	}
	for i, s := range text.Sentences {
		ordered := slices.ContainsFunc(h.window(first+i), func(p *passage) bool { return p.acts != nil })
		add := func(key string) {
			if post(h.prose, key, first+i); ordered {
				post(h.near, key, first+i)
			}
		}
		for _, t := range s.Tokens {
			if add(t.Key); t.Shape == lexical.Link {
				add(hostKey(t.Key))
			}
		}
		for ; len(mentions) > 0 && mentions[0].Start < s.End; mentions = mentions[1:] {
			if m := mentions[0]; m.Part {
				add(partKey(m.Key))
			} else if add(m.Key); m.Shape == lexical.Digits && m.Key[0] > '9' && len(h.accounts[record]) < 2 && !slices.Contains(h.accounts[record], m.Key) {
				h.accounts[record] = append(h.accounts[record], m.Key)
			}
		}
	}
}

// addWhole indexes a short leaf as one value.
func (h *history) addWhole(leaf lexical.Leaf, text *lexical.Text, key string, record int) {
	if opening := text.Sentences[0].Tokens; len(opening) <= maxTitleTokens && (len(text.Sentences) == 1 || leaf.Title) {
		for _, t := range opening {
			for part := range strings.SplitSeq(t.Key, "-") {
				post(h.titles, lexical.Stem(part), record)
			}
		}
	}
	if post(h.copies, key, record); !leaf.Field {
		return
	}
	if post(h.fields, key, record); leaf.Kind == lexical.Recipient {
		h.senders[record] = append(h.senders[record], key)
	}
	for _, t := range text.Tokens {
		if t.Shape.Address() && leaf.Kind.Sensitive() { // "Bob <bob@example.com>"
			post(h.fields, t.Key, record)
		}
		if t.Shape == lexical.Link && len(text.Tokens) == 1 {
			post(h.parts, hostKey(t.Key), record)
		}
	}
	for _, m := range text.Mentions {
		if whole := m.Start == text.Tokens[0].Start && m.End == text.Tokens[len(text.Tokens)-1].End; whole && m.Part {
			post(h.parts, m.Key, record)
		} else if whole {
			post(h.fields, m.Key, record)
		}
	}
}

// namedActs reads an identifier such as delete_file as an order.
func namedActs(lex *lexical.Lexicon, t lexical.Token) []lexical.Act {
	verbs := lex.Verbs(t.Key)
	if len(verbs) < 2 || !verbs[0].Plain {
		return nil
	}
	return []lexical.Act{{Verb: verbs[0], Words: lex.Content(t.Key)}}
}
