package memo

import (
	"crypto/sha256"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
)

// Build names this program, for what is kept on disk and holds only for the code that
// made it. Size and time tell development builds apart. It is "" if that cannot be known.
func Build() string { return build() }

var build = sync.OnceValue(func() string {
	info, ok := debug.ReadBuildInfo()
	path, err := os.Executable()
	if !ok || err != nil {
		return ""
	}
	file, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, info, file.Size(), file.ModTime().UnixNano())))
})
