package tune

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/datafile"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// patch returns the changes to the folder dir, which was read as source, and a new file of cases.
func (s *study) patch(ctx context.Context, dir string, source *snapshot.Source, chosen []*trial) (string, error) {
	before, after := map[string][]byte{}, map[string][]byte{}
	for _, e := range editsOf(chosen) {
		name, text, err := datafile.Read(dir, path.Join(e.folder...))
		if err != nil {
			return "", err
		}
		own, _ := datafile.Parse(name, text) // the source has been read from it
		if !reflect.DeepEqual(datafile.At(own, e.path...), e.in(source)) {
			return "", fmt.Errorf("the bundle sets %s in another file than %s: move it there", strings.Join(e.path, "."), name)
		}
		if _, edited := after[name]; !edited {
			before[name], after[name] = text, text
		}
		if after[name], err = datafile.Set(name, after[name], e.path, e.in(s.bundle.source)); err != nil {
			return "", err
		}
	}
	cases, err := s.cases(ctx, chosen)
	if err != nil {
		return "", err
	}
	if cases != nil {
		after["cases/tuned-"+strings.TrimPrefix(canon.Sum(cases), "sha256:")[:8]+".yaml"] = cases
	}

	var patch strings.Builder
	for _, name := range slices.Sorted(maps.Keys(after)) {
		old := "a/" + name
		if _, err := os.Stat(filepath.Join(dir, name)); errors.Is(err, fs.ErrNotExist) {
			old = "/dev/null"
		}
		patch.Write(diff.Diff(old, before[name], "b/"+name, after[name]))
	}
	return patch.String(), nil
}
