//go:build !unix

package hook

import (
	"errors"
	"os"
	"os/exec"
)

func startDetached(*exec.Cmd) error { return errors.ErrUnsupported }

func tryLock(*os.File) bool { return false }
