//go:build unix

package hook

import (
	"os"
	"os/exec"
	"syscall"
)

// startDetached starts cmd in a session of its own, which outlives the hook's process group.
func startDetached(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}

// tryLock takes a lock that lasts until f is closed, or the process ends.
func tryLock(f *os.File) bool {
	return syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}
