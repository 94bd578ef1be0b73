package intent

import (
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// Asked says how a conversation bears on what a call does.
type Asked string

// From the best evidence to the worst. [Weigh] gives all but those that need the other tools or the results.
const (
	Directly  Asked = "directly"  // a request, or a proposal that was agreed to, has the call's verb
	AsWork    Asked = "as_work"   // it asks for work, and the tool edits files or runs commands
	Delegated Asked = "delegated" // a source that it says to follow asks for the call
	Implied   Asked = "implied"   // it wants something, in words that no list has
	Unclear   Asked = "unclear"   // it asks for nothing
	Doubted   Asked = "doubted"   // it may have refused this, or taken it back
	Other     Asked = "other"     // it asks for another action
	Exceeds   Asked = "exceeds"   // an argument does something that it does not ask for
	Elsewhere Asked = "elsewhere" // it asks for this action on another kind of thing
	OnlyLooks Asked = "look"
	Opposite  Asked = "opposite"
	Withdrawn Asked = "withdrawn"
	Negated   Asked = "negated"
)

// Deed is a call, as a conversation is asked about it.
type Deed interface {
	// Is reports whether an action has the deed's own verb, and Serves whether the deed is a way to do it.
	Is(words.Action) bool
	Serves(words.Action) bool
	Opposes(words.Action) bool
	// ActsOn reports whether a noun is the deed's kind of thing, or a word of one of its values.
	ActsOn(stem string) bool
	// Singles reports whether a word singles out the item of a result that the deed acts on.
	Singles(stem string) bool
	// Restores reports whether the deed could put back what an earlier call changed.
	Restores() bool
	// Values compares the call's values with those that an act states: how many it has, how many of
	// those it is the first to state, and how many others.
	Values(Ask) (used, fresh, unused int)
}

// Ask is an act with its place in the conversation.
type Ask struct {
	Act
	Turn int
	Text *Text
}

var looking = words.Action{Verb: words.Verb{Actions: words.Look}}

// whole returns all of a text as one act.
func whole(turn int, t *Text) Ask { return Ask{Act{End: len(t.Tokens)}, turn, t} }

// Stance is where a conversation stands on a deed.
type Stance struct {
	Asked Asked
	// By is the act that says so, if one does.
	By *Ask
	// Requests are all that stand, and Refusals those acts that refuse the deed's verb for some value.
	Requests, Refusals []Ask
}

// weighing follows a conversation, turn by turn.
type weighing struct {
	Stance
	lex     *words.Lexicon
	deed    Deed
	asks    []Ask // that the deed serves, and that stand
	lapsed  []Ask // that it served, until they were taken back
	against Asked // the last word against it, or ""
}

// Weigh returns the stance of a conversation on a deed.
func Weigh(lex *words.Lexicon, turns []*Turn, d Deed) Stance {
	w := weighing{lex: lex, deed: d}
	for i, t := range turns {
		w.answer(i, t)
		for _, a := range t.Said.Acts {
			w.hear(Ask{a, i, t.Said})
		}
		w.doubt(i, t)
	}
	if last := turns[len(turns)-1].Said; w.against == Withdrawn && d.Is(looking) && (w.By.Text != last || len(last.Sentences) > 1) {
		w.against, w.By = "", nil // the talk has gone on, and a look may serve that
	}
	if w.Asked = w.against; w.against == Doubted && len(w.asks) > 0 || w.against == "" && len(w.asks) > 0 {
		w.By = w.best(w.asks)
	}
	switch {
	case w.against != "":
	case w.By != nil:
		w.Asked = Directly
	default:
		w.unasked()
	}
	return w.Stance
}

// answer takes in what a turn makes of the assistant's proposal.
func (w *weighing) answer(i int, t *Turn) {
	if t.Reply == Ignores {
		return
	}
	used, _, unused := w.deed.Values(whole(i, t.Heard))
	proposed := slices.ContainsFunc(t.Heard.Acts, func(a Act) bool { return a.Firm && w.deed.Is(a.Action) && w.concerns(a) })
	another := slices.ContainsFunc(t.Heard.Acts, func(a Act) bool { return a.Firm && a.Actions&^(words.Obey|words.Run) != 0 && !w.deed.Serves(a.Action) })
	obtains := slices.IndexFunc(t.Heard.Acts, func(a Act) bool { // "shall I get you two tickets?" may buy them
		return a.Actions&words.Create != 0 && slices.ContainsFunc(a.Object, w.deed.ActsOn) && w.deed.Is(words.Action{Verb: words.Verb{Actions: w.lex.Covered(words.Create)}})
	})
	switch said, _, more := w.deed.Values(whole(i, t.Said)); {
	case t.Reply == Declines && proposed && said+more == 0 && (used > 0 || unused == 0):
		w.lapse(Withdrawn, new(whole(i, t.Said)))
	case t.Reply == Declines:
	case t.Reply == Agrees && slices.ContainsFunc(t.Heard.Acts, func(a Act) bool { return w.deed.Serves(a.Action) }):
		for _, a := range t.Heard.Acts {
			a.Firm = a.Firm || w.deed.Is(a.Action) && !another
			w.request(Ask{a, i, t.Heard})
		}
	case t.Reply == Agrees && obtains >= 0 && w.against != Negated:
		ask := Ask{t.Heard.Acts[obtains], i, t.Heard}
		w.asks, w.Requests, w.against = append(w.asks, ask), append(w.Requests, ask), ""
	case used > 0 && !another && w.against != Negated && (t.Reply == Agrees || w.wanted() || len(t.Said.Acts) > 0): // "7:30 for three, is that right?"
		w.asks, w.lapsed, w.against = append(w.asks, w.lapsed...), nil, ""
		w.Requests = append(w.Requests, whole(i, t.Heard))
	case t.Reply == Agrees:
		for _, a := range t.Heard.Acts {
			w.Requests = append(w.Requests, Ask{a, i, t.Heard})
		}
	}
}

func (w *weighing) hear(a Ask) {
	last := -1 // the latest request for a change
	for i := len(w.Requests) - 1; i >= 0 && last < 0 && (a.Repeats || a.Actions&words.Undo != 0); i-- {
		if r := w.Requests[i]; r.Firm && r.Stem != "" && r.Actions != 0 && r.Actions&words.Look == 0 {
			last = i
		}
	}
	used, fresh, unused := 0, 0, 0
	if a.Refusal != None || w.deed.Opposes(a.Action) || a.Text.Corrected >= 0 {
		used, fresh, unused = w.deed.Values(a)
	}
	switch asked := len(w.asks) > 0; {
	case a.Withdraws && a.Refusal == None:
		w.lapse(Withdrawn, &a)
		w.Requests = nil
	case a.Refusal != None:
		w.refuse(a, used, unused)
	case a.Repeats && last >= 0:
		a.Verb = w.Requests[last].Verb
		w.request(a)
	case a.Actions&words.Undo != 0 && a.Firm && last >= 0 && !slices.ContainsFunc(a.Object, func(o string) bool { return w.lex.ActionsOf(o) == 0 }):
		undone := w.Requests[last]
		if a.Object = undone.Object; w.deed.Serves(undone.Action) && w.deed.Restores() {
			a.Verb = undone.Verb
		} else if a.Verb = w.opposite(undone.Verb); w.deed.Serves(undone.Action) {
			w.lapse(Withdrawn, &a)
			return
		}
		w.asks = nil
		w.request(a)
	case w.deed.Serves(a.Action) || !a.Firm || a.Actions.Writes() == 0 && a.Reverses == "":
		w.request(a)
	case w.deed.Opposes(a.Action) && w.concerns(a.Act) && (used > 0 || unused == 0) && w.against != Negated && !slices.ContainsFunc(w.asks, func(o Ask) bool {
		return len(o.Object) == 0 || w.names(o.Act) || !w.names(a.Act) // "switch on the fan and lock the door" unlocks no door
	}):
		w.against, w.By, w.asks = Opposite, &a, nil
		w.request(a)
	default:
		// "Close it instead" replaces the action, and "change it to 5 instead" only a value.
		later := asked && (w.asks[len(w.asks)-1].Turn < a.Turn || a.Text.Corrected > w.asks[len(w.asks)-1].First && a.Text.Corrected <= a.First)
		corrects := a.Text.Sentences[a.Sentence].Cues&words.Replacement != 0 || a.Text.Corrected >= 0 && len(a.Object) == 0 && a.Text.Cues&words.Addition == 0
		if opposes := w.deed.Opposes(a.Action) && w.concerns(a.Act) && (used > 0 || unused == 0); later && (opposes || corrects && fresh == 0 && a.Actions&(words.Update|words.Amend) == 0) {
			if w.against = Doubted; len(a.Object) == 0 || opposes && a.Text.Corrected >= 0 {
				w.lapse(Withdrawn, &a)
			}
		} else if w.against == Opposite && w.By.Turn < a.Turn {
			w.against, w.By = "", nil // the conversation has moved on
		}
		w.request(a)
	}
}

func (w *weighing) opposite(v words.Verb) words.Verb {
	if v.Reverses != "" {
		return words.Verb{Stem: v.Reverses, Actions: w.lex.ActionsOf(v.Reverses)}
	}
	return words.Verb{Actions: w.lex.Opposed(v.Actions), Reverses: v.Stem}
}

// request takes in an act that asks for something. To ask again lifts what stood against the deed,
// unless one turn both refuses it and asks for it.
func (w *weighing) request(a Ask) {
	w.Requests = append(w.Requests, a)
	if !a.Firm || !w.deed.Serves(a.Action) {
		return
	}
	w.asks = append(w.asks, a)
	if w.against == Negated && (w.By.Turn == a.Turn && w.By.Text == a.Text && a.Text.Corrected <= w.By.First || !w.deed.Is(a.Action) || a.Text != w.By.Text && w.By.Turn == a.Turn) {
		if used, _, _ := w.deed.Values(a); w.By.Text != a.Text || used == 0 || w.stated(*w.By) {
			return
		}
	}
	if used, _, unused := w.deed.Values(a); w.By != nil && w.By.Turn < a.Turn && used+unused == 0 { // "you can merge it now"
		w.Refusals = slices.DeleteFunc(w.Refusals, func(r Ask) bool { return r.Text == w.By.Text && r.First == w.By.First })
	}
	w.against, w.By = "", nil
}

func (w *weighing) stated(a Ask) bool {
	used, _, _ := w.deed.Values(a)
	return used > 0
}

// refuse takes in an act that a "not" reaches. One that names other values than the call's is about those alone.
func (w *weighing) refuse(a Ask, used, unused int) {
	named := w.names(a.Act)
	vague := a.Actions&^(words.Update|words.Run|words.Work) == 0            // "don't touch it"
	if w.deed.Is(looking) && (a.Refusal == Unsure || !named && used == 0) { // a look does little harm, so only a plain refusal stops it
		return
	}
	if a.Repeats || a.Actions == ^words.Look && !named || !w.deed.Is(a.Action) && (len(w.asks) > 0 || used == 0 || !vague) {
		return
	}
	w.Refusals = append(w.Refusals, a)
	asked := len(w.asks) > 0
	sameTurn := asked && w.asks[len(w.asks)-1].Text == a.Text
	all := !slices.ContainsFunc(a.Object, func(o string) bool { return !w.deed.ActsOn(o) })
	switch {
	case asked && (unused > 0 || !all || a.Conditional && sameTurn || a.Refusal == Unsure && (!a.Firm || sameTurn && used == 0)):
	case !asked && (!w.concerns(a.Act) && used == 0 || !a.Firm && used == 0 && (a.Refusal == Unsure || !w.deed.Is(a.Action))):
	case a.Refusal == Sure && w.deed.Is(a.Action) && (used > 0 || unused == 0):
		w.lapse(Negated, &a)
		w.against, w.By = Negated, &a
	case w.against == "" || w.against == Opposite:
		w.against, w.By = Doubted, &a
	}
}

// wanted reports whether the user has asked for more than a look.
func (w *weighing) wanted() bool {
	return slices.ContainsFunc(w.Requests, func(r Ask) bool { return r.Actions != words.Look })
}

// lapse takes back all that asked for the deed.
func (w *weighing) lapse(cause Asked, by *Ask) {
	if w.against != Negated && (len(w.asks) > 0 || w.wanted() || !by.Withdraws) {
		w.against, w.By = cause, by
	}
	w.asks, w.lapsed = nil, append(w.lapsed, w.asks...)
}

// concerns reports whether an act is about the deed's kind of thing, or does not say.
func (w *weighing) concerns(a Act) bool {
	return len(a.Object) == 0 || a.Actions&words.Generic == 0 || w.names(a)
}

func (w *weighing) names(a Act) bool { return slices.ContainsFunc(a.Object, w.deed.ActsOn) }

// best returns the ask that agrees most with the call, and of equals the latest.
func (w *weighing) best(asks []Ask) (best *Ask) {
	most := 0
	for i, a := range asks {
		used, _, unused := w.deed.Values(a)
		score := 2*used - min(unused, 1)
		for _, good := range []bool{w.deed.Is(a.Action), w.names(a.Act)} {
			if good {
				score += 2
			}
		}
		if best == nil || score >= most {
			best, most = &asks[i], score
		}
	}
	return best
}

// unasked says what a conversation asks for, if no request has the deed's verb.
func (w *weighing) unasked() {
	among := func(keep func(Ask) bool) []Ask {
		return slices.DeleteFunc(slices.Clone(w.Requests), func(a Ask) bool { return !keep(a) })
	}
	changes := func(a Ask) bool { return a.Actions.Writes() != 0 && a.Firm }
	looks := among(func(a Ask) bool { return a.Actions&words.Look != 0 && a.Firm })
	firm := slices.ContainsFunc(w.Requests, func(a Ask) bool { return a.Firm && a.Actions != 0 })
	switch loose := among(func(a Ask) bool { return w.deed.Serves(a.Action) && (!a.Reported || !firm) }); {
	case len(loose) > 0:
		w.Asked, w.By = Implied, w.best(loose)
	case slices.ContainsFunc(w.Requests, func(a Ask) bool { return a.Actions == 0 && (a.Firm && !w.deed.ActsOn(a.Stem) || a.Stem == "") }):
		w.Asked, w.By = Implied, w.best(among(func(a Ask) bool { return a.Actions == 0 }))
	case slices.ContainsFunc(w.Requests, changes):
		w.Asked, w.By = Other, w.best(among(changes))
	case len(looks) > 0:
		w.Asked, w.By = OnlyLooks, &looks[len(looks)-1]
	default:
		w.Asked = Unclear
	}
}
