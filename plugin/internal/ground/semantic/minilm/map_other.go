//go:build !unix

package minilm

import (
	"io"
	"os"
)

// mapFile returns the content of f, which is valid until release is called.
func mapFile(f *os.File) (content []byte, release func(), err error) {
	info, err := f.Stat()
	if err != nil {
		return nil, nil, err
	}
	content = make([]byte, info.Size())
	_, err = io.ReadFull(io.NewSectionReader(f, 0, info.Size()), content)
	return content, func() {}, err
}

func pageOut([]byte) {}
