package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/hook"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// ownGate returns the resident gate, or else opens one in this process. Closing
// that starts a resident one, if the session has become long.
func ownGate(cmd *cobra.Command, c config.Config) (_ hook.Gate, closeGate func() error, _ error) {
	resident, err := hook.FindResident(c)
	linger, _ := cmd.Flags().GetDuration("linger")
	stays := err == nil && linger > 0
	if stays {
		if remote, ok := resident.Reach(cmd.Context()); ok {
			return remote, func() error { return nil }, nil
		}
	}
	g, err := openGate(cmd, c)
	if err != nil {
		return nil, nil, err
	}
	return g, func() error {
		err := g.Close()
		if stays && g.LongestHistory() > hook.LongHistory {
			if err := resident.Start(append(os.Args[1:], "--resident")...); err != nil {
				warner(cmd)(fmt.Errorf("no gate stays for this long session, so each event reads its history again: %w", err))
			}
		}
		return err
	}, nil
}

func serveResident(cmd *cobra.Command) error {
	c, err := hookSettings(cmd)
	if err != nil {
		return err
	}
	resident, err := hook.FindResident(c)
	if err != nil {
		return err
	}
	c.Identity = config.Identity{} // the hook has only the state folder's tokens
	linger, _ := cmd.Flags().GetDuration("linger")
	// A hook probes, and then sends its event: a shorter wait could end between the two.
	return resident.Serve(cmd.Context(), max(linger, time.Second), func() (*gate.Gate, error) {
		g, err := openLedgerGate(cmd, c)
		if err != nil {
			return nil, err
		}
		if _, err := g.Load(cmd.Context()); err != nil { // a folder that changes gets another resident
			return nil, errors.Join(err, g.Close())
		}
		return g, nil
	})
}
