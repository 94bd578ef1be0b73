package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
)

func init() { commands = append(commands, modelCommand) }

func modelCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "model", Short: "Manage the built-in embeddings model"}
	cmd.AddCommand(modelPullCommand())
	return cmd
}

func modelPullCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pull [FOLDER]",
		Short: "Download the built-in model ahead of its first use",
		Long: `Download ` + semantic.DefaultEncoder + ` (91 MB) and check it against its pinned hashes.
Files that are already right are left alone. HF_ENDPOINT names a mirror.

The model goes to FOLDER, or to the folder in models.dir, or else to the cache.
For a machine without a network, copy the folder there and set models.dir.`,
		Example: `  groundwall model pull
  groundwall model pull ./model && GROUNDWALL_MODELS_DIR=./model groundwall serve --bundle policy`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := settings(cmd)
			if err != nil {
				return err
			}
			cfg.Models.Dir = cmp.Or(append(args, cfg.Models.Dir)...)
			dir, err := semantic.New(cfg.Models, cfg.Cache, cmd.ErrOrStderr()).Pull(cmd.Context())
			if err != nil {
				return err
			}
			return report(cmd, map[string]string{"model": semantic.DefaultEncoder, "dir": dir}, func(w io.Writer) {
				fmt.Fprintf(w, "%s is ready in %s\n", semantic.DefaultEncoder, printable(dir))
			})
		},
	}
	settingFlags(cmd)
	formatFlag(cmd)
	return cmd
}
