package gate

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// Bookmark keeps an entrance's note under some names, for every gate on the
// ledger. A name may hold a secret or a user's words: only its keyed digest is
// stored. The note is erased with its task, which may be "".
func (g *Gate) Bookmark(ctx context.Context, task string, names []string, note any) error {
	streams := make([]string, len(names))
	for i, name := range names {
		var err error
		if streams[i], err = g.bookmarkStream(ctx, name); err != nil {
			return err
		}
	}
	_, err := g.append(ctx, nil, nil, entry{ledger.Draft{Kind: record.KindBookmark, Task: task, Streams: streams, Body: struct{}{}}, note})
	return err
}

// maxTwins is how many of the latest notes under one name are given out in turn.
const maxTwins = 256

// TakeBookmark returns a note under a name, or nil. Conversations that are
// alike so far leave theirs under the same name. Each of those that is younger
// than age is then given out once, the latest first, before any is given again.
//
// A note that is alone is taken without a commit. To say that it is spoken for,
// the caller adds receipt to the names of its next bookmark.
func (g *Gate) TakeBookmark(ctx context.Context, name string, age time.Duration) (note json.RawMessage, receipt string, _ error) {
	stream, err := g.bookmarkStream(ctx, name)
	if err != nil {
		return nil, "", err
	}
	entries, err := g.ledger.Since(ctx, stream, g.hooks.Now().Add(-age))
	if err != nil {
		return nil, "", err
	}
	if len(entries) == 0 {
		last, err := g.ledger.Last(ctx, stream)
		if errors.Is(err, ledger.ErrNotFound) {
			return nil, "", nil
		}
		return last.Private, "", err
	}
	for _, e := range slices.Backward(entries[max(0, len(entries)-maxTwins):]) {
		if receipt = fmt.Sprint("taken ", e.Seq); len(entries) == 1 || e.Task == "" { // without a task there is nothing to share
			return e.Private, receipt, nil
		}
		if took, err := g.take(ctx, e, receipt); took || err != nil {
			return e.Private, "", err
		}
	}
	return entries[len(entries)-1].Private, "", nil
}

// take commits a bookmark's receipt, unless someone has.
func (g *Gate) take(ctx context.Context, bookmark ledger.Entry, receipt string) (bool, error) {
	stream, err := g.bookmarkStream(ctx, receipt)
	if err != nil || bookmark.Erased {
		return false, err
	}
	if head, err := g.ledger.Head(ctx, stream); err != nil || head != ledger.None {
		return false, err
	}
	_, err = g.append(ctx, nil, map[string]int64{stream: ledger.None}, entry{Draft: ledger.Draft{
		Kind: record.KindBookmark, Task: bookmark.Task, Streams: []string{stream}, Body: struct{}{},
	}})
	if errors.As(err, new(*ledger.ConflictError)) {
		return false, nil
	}
	return err == nil, err
}

// Bookmarks returns the notes under a name that are younger than age, the latest first.
func (g *Gate) Bookmarks(ctx context.Context, name string, age time.Duration) (notes []json.RawMessage, _ error) {
	stream, err := g.bookmarkStream(ctx, name)
	if err != nil {
		return nil, err
	}
	entries, err := g.ledger.Since(ctx, stream, g.hooks.Now().Add(-age))
	for _, e := range slices.Backward(entries) {
		if !e.Erased {
			notes = append(notes, e.Private)
		}
	}
	return notes, err
}

func (g *Gate) bookmarkStream(ctx context.Context, name string) (string, error) {
	_, key, err := g.ledger.Signer(ctx, "task")
	if err != nil {
		return "", err
	}
	mac := hmac.New(sha256.New, key.Seed())
	mac.Write([]byte(record.BookmarkStream(name)))
	return record.BookmarkStream(idEncoding.EncodeToString(mac.Sum(nil)[:20])), nil
}
