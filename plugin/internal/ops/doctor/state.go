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

	"github.com/groundwall/groundwall/plugin/internal/ledger"
)

func (v *visit) state() {
	v.judge("state", writable(v.State), v.State, "set state to a folder that this user can write to")
	if err := writable(v.Cache); err != nil {
		v.note("cache", Warning, err.Error(), "set cache to a folder that this user can write to, or each start compiles again")
	}
	if v.Checkpoints != "" && !strings.Contains(v.Checkpoints, "://") {
		v.judge("checkpoints", writable(v.Checkpoints), v.Checkpoints, "set checkpoints to a folder that this user can write to")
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
		probe, err := os.CreateTemp(dir, ".probe-*")
		if err == nil {
			return errors.Join(probe.Close(), os.Remove(probe.Name()))
		}
		if !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			return fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err))
		}
	}
}

func (v *visit) ledger(ctx context.Context) {
	checkpoint, err := ledger.Examine(ctx, ledger.Options{State: v.State, URL: v.Ledger, Keys: v.Keys})
	mend := "check the settings state, ledger and keys"
	switch {
	case errors.Is(err, ledger.ErrNoLedger):
		v.note("ledger", OK, "there is none yet: the first gate makes it", "")
		return
	case errors.Is(err, ledger.ErrDamaged):
		mend = "groundwall audit verify lists the faults; groundwall ledger restore goes on from a backup"
	}
	v.judge("ledger", err, fmt.Sprintf("%s has %d entries, and its keys are at hand", checkpoint.Origin, checkpoint.Size), mend)
}
