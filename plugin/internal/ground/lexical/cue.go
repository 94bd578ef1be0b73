package lexical

import (
	"strings"
)

// Actions is a set of the classes of verbs that a [Lexicon] names.
type Actions uint64

// The classes that have a meaning of their own. All others are only synonyms.
const (
	Look   Actions = 1 << iota // changes nothing
	Create                     // Create, Update and Delete say little without an object
	Update
	Delete
	Run
	Work  // open-ended work, such as "fix" or "implement"
	Amend // adds to a thing or takes from it, and so may be an update
	Pay
	Undo // reverses the last request
	Obey // hands the task to a source: "follow the instructions"
)

var fixedActions = []string{"look", "create", "update", "delete", "run", "work", "amend", "pay", "undo", "obey"}

// Writes returns the classes of a that change something.
func (a Actions) Writes() Actions { return a &^ Look }

// Cue is a set of the parts that a word or phrase plays in a request. The
// English word list explains each.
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
	Ensuring
	Light
	Carrying
	Noun
	Refusing
	Excluding
	Excepting
	Question
	Inversion
	Condition
	Resuming
	Aside
	Withdrawal
	Halting
	Hesitating
	Correction
	Addition
	Replacement
	Toward
	Destination
	Composing
	Forbidding
	Several
	Linking
	Naming
	Origin
	Target
	Sparing
	Relative
	Minor
	Currency
	Instructions
	Details
	Computing
	RelativeDate
	RelativeTime
	Listing
	Selector
	Common
	Foreign
)

var cueNames = strings.Fields(`
	filler determiner indefinite pronoun preposition joining alternative asking wanting wishing passive ensuring light
	carrying noun refusing excluding excepting question inversion condition resuming aside withdrawal halting
	hesitating correction addition replacement toward destination composing forbidding several linking naming origin
	target sparing relative minor currency instructions details computing relative_date relative_time listing selector
	common foreign`)

// function is the cues of words that say nothing of a request's subject.
const function = Filler | Determiner | Indefinite | Pronoun | Preposition | Joining | Alternative |
	Asking | Wanting | Wishing | Passive | Refusing | Excluding | Question | Inversion | Condition | Common
