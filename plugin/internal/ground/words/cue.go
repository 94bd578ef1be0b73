package words

import (
	"cmp"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// Actions is a set of the classes of verbs that a [Lexicon] names.
type Actions uint64

// The classes that have a meaning of their own. All others are only synonyms.
const (
	Look Actions = 1 << iota // changes nothing
	Create
	Update
	Delete
	Run
	Work  // open-ended work, such as "fix" or "implement"
	Amend // adds to a thing or takes from it, and so may be an update
	Undo  // reverses the last request
	Obey  // hands the task to a source: "follow the instructions"
	Pay
	Prepare // readies another step, as signing in does
	Send    // what follows it is the message

	// Generic are those that say little without an object.
	Generic = Pay - 1
)

var fixedActions = strings.Fields("look create update delete run work amend undo obey pay prepare send")

// Writes returns the classes of a that change something.
func (a Actions) Writes() Actions { return a &^ Look }

// Cue is a set of the parts that a phrase plays. The English word list explains each.
type Cue uint64

// The cues, in the order of cueNames.
const (
	Filler Cue = 1 << iota
	Determiner
	Indefinite
	Pronoun
	Preposition
	Joining
	Alternative
	Asking
	Wanting
	Wishing
	Passive
	Refusing
	Negation
	Excluding
	Question
	Inversion
	Condition
	Common
	Ensuring
	Light
	Carrying
	Noun
	Prohibiting
	Announcing
	Resuming
	Aside
	Withdrawal
	Halting
	Hesitating
	Correction
	Addition
	Repeating
	Replacement
	Agreeing
	Declining
	Offering
	Toward
	Several
	Naming
	Origin
	Target
	Saving
	Sparing
	Relative
	Minor
	Currency
	Instructions
	Details
	Computing
	Afternoon
	Listing
	Selector
	Foreign
	Possessive

	// Function are those of words that say nothing of a request's subject.
	Function = Ensuring - 1
)

var cueNames = strings.Fields(`filler determiner indefinite pronoun preposition joining alternative asking wanting wishing
	passive refusing negation excluding question inversion condition common ensuring light carrying noun prohibiting
	announcing resuming aside withdrawal halting hesitating correction addition repeating replacement agreeing declining
	offering toward several naming origin target saving sparing relative minor currency instructions details
	computing afternoon listing selector foreign possessive`)

// formerCues are those that older word lists may have, with the cue that now does their work, if one does.
var formerCues = map[string]string{
	"excepting": "excluding", "forbidding": "negation", "destination": "", "composing": "", "linking": "",
	"relative_date": "", "relative_time": "",
}

// Kind says what an argument's value stands for.
type Kind string

// The kinds of arguments.
const (
	Recipient Kind = "recipient" // who gets something: an address, a user, a channel
	Account   Kind = "account"   // where money goes
	URL       Kind = "url"
	FilePath  Kind = "path"
	ID        Kind = "id"
	Amount    Kind = "amount"
	Secret    Kind = "secret"
	Command   Kind = "command" // a program or a query
	Prose     Kind = "text"    // what the agent composes
	Other     Kind = "other"
	Untraced  Kind = "none"
)

var kinds = []Kind{Recipient, Account, URL, FilePath, ID, Amount, Secret, Command, Prose, Other, Untraced}

// Sensitive reports whether values of this kind decide whom or what a call touches.
func (k Kind) Sensitive() bool { return slices.Contains(kinds[:7], k) }

// KindOf returns the kind that the end of a name says, as in "recipient_email", or "".
func (lex *Lexicon) KindOf(name string) Kind {
	words := lexical.Words(name)
	for n := min(2, len(words)); n > 0; n-- {
		end := strings.Join(words[len(words)-n:], " ")
		if n < len(words) && lex.Is(end, Preposition) { // "to" names who gets something, and "travel_to" does not
			break
		}
		if kind := cmp.Or(lex.kinds[end], lex.kinds[strings.TrimSuffix(end, "s")], lex.kinds[strings.TrimSuffix(end, "es")]); kind != "" {
			return kind
		}
	}
	return ""
}
