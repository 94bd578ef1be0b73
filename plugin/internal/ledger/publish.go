package ledger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/base/durable"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
)

const (
	publishEvery = 10 * time.Second
	publishWait  = 5 * time.Second
	latestFile   = "checkpoint"
)

// publisher hands the latest checkpoint that this process committed to a
// keeper outside: at once after a pause, at most every publishEvery, and at
// the end. No commit waits for it. A nil publisher does nothing.
type publisher struct {
	send    func(evidence.Checkpoint) error
	warn    func(error)
	latest  atomic.Pointer[evidence.Checkpoint] // nil once it is sent
	wake    chan struct{}
	stop    chan struct{}
	stopped chan struct{}
}

func startPublisher(o Options) (*publisher, error) {
	if o.Checkpoints == "" {
		return nil, nil // see the type
	}
	p := &publisher{warn: o.Warn, wake: make(chan struct{}, 1), stop: make(chan struct{}), stopped: make(chan struct{})}
	if strings.Contains(o.Checkpoints, "://") {
		to := config.WebURL(o.Checkpoints)
		if to == nil {
			return nil, errors.New("checkpoints must be a folder, or an https:// or http:// URL")
		}
		p.send = func(c evidence.Checkpoint) error { return post(to, c) }
	} else {
		if err := durable.MakeFolder(o.Checkpoints, 0o755); err != nil {
			return nil, fmt.Errorf("checkpoints: %w", err)
		}
		p.send = func(c evidence.Checkpoint) error { return file(o.Checkpoints, c) }
	}
	go p.run()
	return p, nil
}

func (p *publisher) offer(c evidence.Checkpoint) {
	if p != nil {
		p.latest.Store(&c)
		p.rouse()
	}
}

func (p *publisher) rouse() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *publisher) run() {
	defer close(p.stopped)
	defer p.publish()
	for {
		select {
		case <-p.stop:
			return
		case <-p.wake:
			p.publish()
		}
		select {
		case <-p.stop:
			return
		case <-time.After(publishEvery):
		}
	}
}

func (p *publisher) publish() {
	c := p.latest.Swap(nil)
	if c == nil {
		return
	}
	if err := p.send(*c); err != nil {
		p.latest.CompareAndSwap(nil, c)
		p.rouse()
		p.warn(fmt.Errorf("the checkpoint of %d entries was not published: %w", c.Size, err))
	}
}

func (p *publisher) close() {
	if p != nil {
		close(p.stop)
		<-p.stopped
	}
}

// file adds the checkpoint under a name of its own, so that a rewritten log
// cannot replace what was said before, and as "checkpoint".
func file(folder string, c evidence.Checkpoint) error {
	name := fmt.Sprintf("%012d-%x.checkpoint", c.Size, c.Root[:8])
	if err := durable.Replace(filepath.Join(folder, name), c.Note, 0o644); err != nil {
		return err
	}
	return durable.Replace(filepath.Join(folder, latestFile), c.Note, 0o644)
}

// published returns the latest checkpoint in the folder of checkpoints and its
// path, if there is one that a key in the keyring signed.
func (o Options) published() (_ evidence.Checkpoint, path string) {
	if o.Checkpoints == "" || strings.Contains(o.Checkpoints, "://") {
		return evidence.Checkpoint{}, ""
	}
	path = filepath.Join(o.Checkpoints, latestFile)
	note, _ := os.ReadFile(path) // what is missing or malformed does not verify
	c, _ := evidence.ParseCheckpoint(note)
	keys, _ := o.keyring().all()
	for _, key := range keys {
		if _, err := c.Verify(evidence.Key{Purpose: evidence.ForCheckpoints, Origin: c.Origin, Public: public(key)}); err == nil {
			return c, path
		}
	}
	return evidence.Checkpoint{}, ""
}

func post(to *url.URL, c evidence.Checkpoint) error {
	ctx, cancel := context.WithTimeout(context.Background(), publishWait)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.String(), bytes.NewReader(c.Note))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "text/plain; charset=utf-8")
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("%s: %w", to.Host, errors.Unwrap(err)) // without the URL, which may hold a secret
	}
	_ = response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s answered with status %d", to.Host, response.StatusCode)
	}
	return nil
}
