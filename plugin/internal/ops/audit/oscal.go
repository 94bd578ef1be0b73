package audit

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/google/uuid"
)

type object = map[string]any

// WriteOSCAL writes an audit as OSCAL assessment results, with a finding for
// each control of NIST SP 800-53 on which it bears. It has no user's text.
func WriteOSCAL(w io.Writer, r *Report, now time.Time) error {
	at := now.UTC().Format(time.RFC3339)
	id := func(name string) string { // the same log gives the same ids
		return uuid.NewSHA1(uuid.NameSpaceURL, []byte(r.Origin+"/"+r.Root+"/"+name)).String()
	}
	observation := func(name, description string) object {
		return object{"uuid": id(name), "description": description, "methods": []string{"TEST"}, "collected": at}
	}

	var counts []string
	for _, outcome := range Outcomes {
		counts = append(counts, fmt.Sprintf("%s %d", code(string(outcome)), r.Counts[outcome]))
	}
	observations := []object{
		observation("log", fmt.Sprintf("The log has %d entries under the root %s, and %d faults.", r.Entries, code(r.Root), r.Faults)),
		observation("actions", "Actions by outcome: "+strings.Join(counts, ", ")+"."),
	}
	for _, f := range r.Actions {
		observations = append(observations, observation(fmt.Sprint("entry ", f.Entry),
			fmt.Sprintf("Action %s in entry %d is %s: %s.", code(f.Action), f.Entry, code(string(f.Outcome)), f.Why)))
	}

	var controls, findings []object
	for _, c := range []struct {
		control, title, observed string
		satisfied                bool
	}{
		{"ac-3", "Every action had an earlier authority that allowed it", "actions", r.Refusals() == 0 && r.Counts[Shadow]+r.Counts[Unchecked] == 0},
		{"au-9", "The log is as it was signed", "log", r.Faults == 0 && len(r.Unknown) == 0},
		{"au-10", "Every action is bound to the policy that was in force", "actions", r.Refusals()+r.Counts[Unchecked] == 0},
	} {
		state := "not-satisfied"
		if c.satisfied {
			state = "satisfied"
		}
		controls = append(controls, object{"control-id": c.control})
		findings = append(findings, object{
			"uuid": id(c.control), "title": c.title, "description": "Checked for tool calls that went through Groundwall, and no others.",
			"target":               object{"type": "objective-id", "target-id": c.control + "_obj", "status": object{"state": state}},
			"related-observations": []object{{"observation-uuid": id(c.observed)}},
		})
	}

	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	return enc.Encode(object{"assessment-results": object{
		"uuid":      uuid.NewString(),
		"metadata":  object{"title": "Audit of a Groundwall ledger", "last-modified": at, "version": r.Root, "oscal-version": "1.2.1"},
		"import-ap": object{"href": "#" + id("plan")},
		"results": []object{{
			"uuid": id("result"), "title": "groundwall audit verify", "start": at,
			"description":       strings.Join(append([]string{"An audit of the ledger " + code(r.Origin)}, r.Limits...), "; ") + ".",
			"reviewed-controls": object{"control-selections": []object{{"include-controls": controls}}},
			"observations":      observations,
			"findings":          findings,
		}},
		"back-matter": object{"resources": []object{{
			"uuid": id("plan"), "description": "The plan: hold each action against its authority and snapshot, and the log against its checkpoints.",
		}}},
	}})
}
