package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/base/durable"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
)

func (v *visit) state() {
	v.judge("state", writable(v.State), v.State, "make room on its disk, or set state to a folder that this user can write to")
	if err := writable(v.Cache); err != nil {
		v.note("cache", Warning, err.Error(), "set cache to a folder that this user can write to, or each start compiles again")
	}
	switch {
	case v.Checkpoints == "" || config.WebURL(v.Checkpoints) != nil:
	case strings.Contains(v.Checkpoints, "://"):
		v.note("checkpoints", Failure, notWebURL, "set checkpoints to one, or to a folder")
	default:
		v.judge("checkpoints", writable(v.Checkpoints), v.Checkpoints, "set checkpoints to a folder that this user can write to")
	}
	if v.Archive != "" && v.Retention.Entries > 0 {
		v.judge("archive", writable(v.Archive), v.Archive, "make room on its disk, or set archive to a folder that this user can write to")
	}
	if runtime.GOOS == "windows" {
		return
	}
	for _, folder := range []string{v.State, cmp.Or(v.Keys, filepath.Join(v.State, "keys"))} {
		files, _ := os.ReadDir(folder) // the other checks report a folder that is missing
		for _, file := range files {
			path := filepath.Join(folder, file.Name())
			secret := strings.HasSuffix(path, ".pem") || strings.HasSuffix(path, ".token") || strings.HasPrefix(file.Name(), "ledger.db")
			if info, err := os.Stat(path); secret && err == nil && info.Mode().Perm()&0o006 != 0 {
				v.note("permissions", Warning, path+" is open to other users", "chmod o-rw it, and rotate what it held")
			}
		}
	}
}

// writable reports whether files can be made in a folder, or the folder can be made.
func writable(folder string) error {
	if folder == "" {
		return errors.New("no folder is set, and there is no home folder")
	}
	for dir := filepath.Clean(folder); ; dir = filepath.Dir(dir) {
		if err := durable.Probe(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			return err
		}
	}
}

func (v *visit) ledger(ctx context.Context) {
	checkpoint, err := ledger.Examine(ctx, ledger.OptionsOf(v.Config))
	mend := "check that the database is up and has room, and the settings state, ledger and keys"
	switch {
	case errors.Is(err, ledger.ErrNoLedger):
		v.note("ledger", OK, "there is none yet: the first gate makes it", "")
		return
	case errors.Is(err, ledger.ErrDamaged):
		mend = "groundwall audit verify lists the faults; groundwall ledger restore goes on from a backup"
	case errors.Is(err, ledger.ErrRolledBack):
		mend = "put the whole database back, or record the loss"
	}
	v.judge("ledger", err, fmt.Sprintf("%s has %d entries, and its keys are at hand", checkpoint.Origin, checkpoint.Size), mend)
	if err == nil {
		v.retention(ctx)
	}
}

func (v *visit) retention(ctx context.Context) {
	keep := v.Retention.Entries
	backlog, err := ledger.ReadBacklog(ctx, ledger.OptionsOf(v.Config))
	switch {
	case err != nil:
		v.judge("retention", err, "", "groundwall audit verify lists the faults")
	case backlog.Missing != nil:
		v.note("retention", Warning, "an audit would lack archive files: "+backlog.Missing.Error(), "set archive to the one folder that has them all")
	case keep > 0 && !backlog.Oldest.IsZero() && time.Since(backlog.Oldest) > keep+overdue:
		v.note("retention", Warning, "entries of "+backlog.Oldest.Format(time.DateOnly)+" are still in no archive", "groundwall ledger retain archives them, or says why it cannot")
	case keep > 0:
		v.note("retention", OK, fmt.Sprintf("it is up to date, with %d archive files", backlog.Files), "")
	}
}

// overdue is a day, for which entries are gathered into one file, and another to spare.
const overdue = 48 * time.Hour
