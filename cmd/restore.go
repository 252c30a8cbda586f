package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/internal/render"
	"github.com/weirstream/weir/router/client"
)

func newRestore() *cobra.Command {
	restore := &cobra.Command{
		Use:   "restore [--server ADDR] FILE|-",
		Short: "Read a backup into a new cluster",
		Long: "Read a file from weir backup into a running cluster that has never had a table. That may have any\n" +
			"number of nodes and any store. All is restored or nothing, and pipelines then go on from the backup.",
		Example: "  weir restore weir.tar\n  zstd -dc weir.tar.zst | weir restore -",
		Args:    takes(1, 1, "give one file to read, or - for standard input"),
	}
	return remote(restore, func(server *client.Client, args []string) (err error) {
		from := os.Stdin
		if args[0] != "-" {
			if from, err = os.Open(args[0]); err != nil {
				return err
			}
			defer func() { _ = from.Close() }() // It was only read.
		}
		if isTerminal(from) {
			return errors.New("a backup cannot come from a terminal: give a file, or redirect the input. With kubectl or docker, leave out -t")
		}
		// A signal just ends the process, which the leader takes for a file that is cut short.
		restored, err := server.Restore(context.Background(), from)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Restored the backup of %s. Tables, streaming tables and indexes: %d.\n",
			time.Unix(restored.Taken, 0).UTC().Format(time.DateTime+" MST"), restored.Definitions)
		for _, warning := range restored.Warnings {
			fmt.Fprintln(os.Stderr, render.SafeText(warning))
		}
		return nil
	})
}
