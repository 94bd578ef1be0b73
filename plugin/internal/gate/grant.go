package gate

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/effect/files"
	"github.com/groundwall/groundwall/plugin/internal/effect/shell"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// maxGrants is how many grants one project may have.
const maxGrants = 500

// A Grant is one that is in force.
type Grant struct {
	call.Grant
	Project string    `json:"project"`
	Since   time.Time `json:"since"`
}

// A GrantChange gives some grants, or revokes them.
type GrantChange struct {
	Project string
	Grants  []call.Grant
	Revoke  bool
	// By names the person, and Home is their home folder.
	By, Home string
}

// Grants returns the grants of a project, or with "" of every project, oldest first.
func (g *Gate) Grants(ctx context.Context, project string) ([]Grant, error) {
	if err := g.refresh(ctx); err != nil {
		return nil, err
	}
	stream := record.Grants
	if project != "" {
		stream = record.GrantsStream(project)
	}
	grants, _, err := g.grantsIn(ctx, stream)
	return grants, err
}

// grantsIn also returns where the stream ends. A restore voids earlier grants, whose revocation it may have lost.
func (g *Gate) grantsIn(ctx context.Context, stream string) (_ []Grant, head int64, _ error) {
	entries, err := g.ledger.Stream(ctx, stream, ledger.None)
	grants, head := []Grant{}, ledger.None
	for _, e := range entries {
		var body record.Grant
		if err := json.Unmarshal(e.Body, &body); err != nil {
			return nil, head, err
		}
		grants = slices.DeleteFunc(grants, func(old Grant) bool { return old.Grant == body.Grant && old.Project == body.Project })
		if head = e.Seq; !body.Revoked && e.Seq > g.restored.Load() {
			grants = append(grants, Grant{body.Grant, body.Project, e.Time})
		}
	}
	return grants, head, err
}

// ChangeGrants records all of a change, or none of it. To give a grant twice does nothing.
func (g *Gate) ChangeGrants(ctx context.Context, c GrantChange) error {
	if !path.IsAbs(c.Project) {
		return invalidf("the project %q is not an absolute path", c.Project)
	}
	stream := record.GrantsStream(c.Project)
	return g.consistently(ctx, nil, func(*history, bool) error {
		held, head, err := g.grantsIn(ctx, stream)
		if err != nil {
			return err
		}
		var entries []entry
		for _, grant := range c.Grants {
			switch has := slices.ContainsFunc(held, func(old Grant) bool { return old.Grant == grant }); {
			case c.Revoke && !has:
				return invalidf("%s has no grant of the %s %q", c.Project, grant.Kind, grant.Value)
			case !c.Revoke && has:
				continue
			case !c.Revoke:
				if err := c.check(grant); err != nil {
					return invalidf("%v", err)
				}
				if len(held)+len(entries) >= maxGrants {
					return invalidf("a project has at most %d grants", maxGrants)
				}
			}
			entries = append(entries, entry{
				ledger.Draft{Kind: record.KindGrant, Streams: []string{record.Grants, stream}, Body: record.Grant{Grant: grant, Project: c.Project, Revoked: c.Revoke}},
				record.ApprovalText{Approver: c.By},
			})
		}
		if len(entries) > 0 {
			_, err = g.append(ctx, nil, map[string]int64{stream: head, record.Restores: g.restored.Load()}, entries...)
		}
		return err
	})
}

func (c GrantChange) check(grant call.Grant) error {
	if err := checkText("grant", grant.Value, files.MaxPath); err != nil {
		return err
	}
	switch grant.Kind {
	case call.GrantCommand:
		return shell.CheckGrant(grant.Value)
	case call.GrantFolder, call.GrantRead:
		return files.Base{Home: c.Home}.CheckGrant(c.Project, grant.Value)
	}
	return errors.New("a grant is for a command or a folder")
}

// readGrants puts the grants of the task's project into the question. The commit fails if they change meanwhile.
func (t *trial) readGrants(ctx context.Context) {
	task := t.decision.Question.Task
	if task == nil {
		return
	}
	project, _ := task.Attributes["project"].(string)
	if !strings.HasPrefix(project, "/") {
		return
	}
	stream := record.GrantsStream(path.Clean(project))
	grants, head, err := t.gate.grantsIn(ctx, stream)
	if t.fail(err) {
		return
	}
	t.expect[stream] = head
	for _, grant := range grants {
		task.Grants = append(task.Grants, grant.Grant)
	}
}
