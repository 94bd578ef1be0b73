//go:build unix

package minilm

import (
	"os"

	"golang.org/x/sys/unix"
)

// mapFile returns the content of f, which is valid until release is called.
func mapFile(f *os.File) (content []byte, release func(), err error) {
	info, err := f.Stat()
	if err != nil {
		return nil, nil, err
	}
	content, err = unix.Mmap(int(f.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	return content, func() { _ = unix.Munmap(content) }, err
}

// pageOut takes a mapped file out of resident memory, until its pages are read again.
func pageOut(content []byte) { _ = unix.Madvise(content, unix.MADV_DONTNEED) }
