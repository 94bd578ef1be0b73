package call

import (
	"fmt"
	"strings"
	"time"
)

// ParseTime reads the time of a task as people write it: a date, a date with
// a time, or RFC 3339. One without an offset is in zone.
func ParseTime(text string, zone *time.Location) (time.Time, error) {
	written := strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, written, zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.64q is not a time such as 2025-03-01, 2025-03-01 14:30 or 2025-03-01T14:30:00+01:00", text)
}
