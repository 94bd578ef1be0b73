//go:build unix

package upstream

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate gives the command a process group, so that the server goes when a
// launcher such as npx is stopped, and so that Ctrl-C reaches only us, who let
// its calls finish first.
func isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func terminate(p *os.Process, force bool) {
	signal := syscall.SIGTERM
	if force {
		signal = syscall.SIGKILL
	}
	_ = syscall.Kill(-p.Pid, signal)
}
