package ground

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// Story is all that was said and read in a task. It only ever grows.
type Story struct {
	Turns      []Turn
	Attributes map[string]any
	Results    []Result
}

// Turn is one message of the user's.
type Turn struct {
	Text string
	// Assistant is the message that it answers, if the caller gave one.
	Assistant string
	// Time is when it was said, in the user's zone. It is zero if that is not known.
	Time time.Time
}

// Result is something that the agent read.
type Result struct {
	// Tool is "" for a resource or a prompt.
	Tool      string
	Arguments map[string]any
	Value     any
	Failed    bool
	AfterTurn int
}

// Call is a call to be grounded.
type Call struct {
	Story Story
	Tool  *registry.Tool
	// Arguments is nil if the tool is judged alone.
	Arguments map[string]any
	// Matcher is "" for the bundle's.
	Matcher string
}

// Reader reads one task's story, each turn and each result once. It is safe for
// concurrent use, and may be asked about any prefix of the story.
type Reader struct {
	ix *Index

	mu      sync.RWMutex
	request *request // of all turns so far
	history *history
	pulls   sync.Map // by pullKey
}

// NewReader returns the reader for a new task.
func (ix *Index) NewReader() *Reader {
	return &Reader{ix: ix, request: &request{}, history: newHistory()}
}

// Index returns the index that r reads with.
func (r *Reader) Index() *Index { return r.ix }

// Read analyses what is new in a story, ahead of the calls that will need it.
func (r *Reader) Read(ctx context.Context, story Story, matcher string) error {
	m, err := r.ix.matcher(matcher)
	if err == nil {
		_, err = m.readings(ctx, r.catchUp(story))
	}
	return err
}

// catchUp reads what is new, without a model, and returns the story's request.
func (r *Reader) catchUp(story Story) *request {
	r.mu.RLock()
	latest, results := r.request, len(r.history.tools)
	r.mu.RUnlock()
	if len(story.Turns) > len(latest.turns) || len(story.Results) > results {
		latest = r.advance(story)
	}
	if len(story.Turns) < len(latest.turns) { // a decision that a new turn has overtaken
		return new(request).extended(r.ix.lex, latest.turns[:len(story.Turns)])
	}
	return latest
}

func (r *Reader) advance(story Story) *request {
	r.mu.Lock()
	defer r.mu.Unlock()
	var turns []*turn
	for n := len(r.request.turns); n < len(story.Turns); n++ {
		turns = append(turns, r.ix.turn(story.Turns[n].Text))
	}
	if len(turns) > 0 {
		r.request = r.request.extended(r.ix.lex, turns)
	}
	for n := len(r.history.tools); n < len(story.Results); n++ {
		r.history.add(r.ix, story.Results[n])
	}
	return r.request
}

// scene is what every question about a call starts from.
type scene struct {
	matcher
	request *request
	tool    *profile
}

func (r *Reader) scene(c Call) (scene, error) {
	m, err := r.ix.matcher(c.Matcher)
	if err != nil {
		return scene{}, err
	}
	if len(c.Story.Turns) == 0 {
		return scene{}, errors.New("the task has no words of the user's")
	}
	return scene{m, r.catchUp(c.Story), r.ix.profile(c.Tool)}, nil
}
