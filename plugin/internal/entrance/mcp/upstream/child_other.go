//go:build !unix

package upstream

import (
	"os"
	"os/exec"
)

func isolate(*exec.Cmd) {}

func terminate(p *os.Process, _ bool) { _ = p.Kill() }
