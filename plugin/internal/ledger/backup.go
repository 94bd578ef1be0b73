package ledger

import (
	"context"
	"fmt"
	"path/filepath"
)

// backupMark is the user_version of a SQLite file that is a backup.
const backupMark = 1

// refuseBackup keeps a backup from going into service unrecorded.
func (s *sqliteStore) refuseBackup(ctx context.Context) error {
	var mark int
	err := within(ctx, s, reading, func(t tx) error {
		t.do(into(&mark), `PRAGMA user_version`)
		return nil
	})
	if err == nil && mark == backupMark {
		return fmt.Errorf("%s is a backup: use `groundwall ledger restore` to put it into a new state folder", filepath.Dir(s.path))
	}
	return err
}
