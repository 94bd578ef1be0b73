package score

import (
	"fmt"

	"github.com/groundwall/groundwall/plugin/internal/base/datafile"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

const settingsFolder = "groundwall/settings"

// SaveThresholds writes the thresholds that changed to the settings of the
// bundle in dir, which was read as source. It keeps the file's other settings
// and its comments, and returns its path, or "" if nothing changed.
func SaveThresholds(dir string, source *snapshot.Source, thresholds []Threshold) (string, error) {
	var changes []datafile.Change
	for _, t := range thresholds {
		if t.Now != t.Was {
			changes = append(changes, datafile.Change{Path: []string{"thresholds", t.Grounding, t.Risk}, Value: t.number()})
		}
	}
	if len(changes) == 0 {
		return "", nil
	}
	file, own, err := datafile.Load(dir, settingsFolder)
	if err != nil {
		return "", err
	}
	if datafile.At(own, "thresholds") == nil && datafile.At(source.Data, "groundwall", "settings", "thresholds") != nil {
		return "", fmt.Errorf("the bundle sets thresholds in another file than %s: move them there", file)
	}
	return datafile.Edit(dir, settingsFolder, changes...)
}
