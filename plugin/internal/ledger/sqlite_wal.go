package ledger

import (
	"fmt"
	"os"
	"sync"
)

// writeAheadLog watches the files beside the database, which have its latest
// commits. SQLite removes them only when no connection is open. If someone else
// does, it goes on committing to files that the next process will not find.
type writeAheadLog struct {
	mu    sync.Mutex
	conn  *sqliteConn
	files map[string]os.FileInfo // as conn opened them
	gone  error
}

// follow takes the connection that writes, within a transaction.
func (w *writeAheadLog) follow(database string, conn *sqliteConn) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if conn == w.conn {
		return
	}
	w.conn, w.files = conn, map[string]os.FileInfo{}
	for _, path := range []string{database + "-wal", database + "-shm"} {
		if file, err := os.Stat(path); err == nil {
			w.files[path] = file
		}
	}
}

func (w *writeAheadLog) inPlace() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for path, opened := range w.files {
		now, err := os.Stat(path)
		if (err != nil || !os.SameFile(now, opened)) && !w.conn.closed.Load() && w.gone == nil {
			w.gone = fmt.Errorf("%s was removed or replaced while it was open: stop this process without killing it, and run groundwall audit verify", path)
		}
	}
	return w.gone
}
