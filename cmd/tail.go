package cmd

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/internal/render"
	"github.com/weirstream/weir/router/client"
)

func newTail() *cobra.Command {
	var options client.TailOptions
	tail := &cobra.Command{
		Use:   "tail [--server ADDR] [--from-start] TABLE",
		Short: "Follow a grpc table's rows",
		Long: "Print a grpc table's rows as JSON lines as they commit, each partition in order, until interrupted.\n" +
			"If the server restarts, go on from the same place.",
		Example:           "  weir tail clicks\n  weir tail --from-start clicks | head",
		Args:              takes(1, 1, "give one table to follow"),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	tail.Flags().BoolVar(&options.FromStart, "from-start", false, "begin with the oldest row that is kept, and not with the next to come")
	return remote(tail, func(server *client.Client, args []string) error {
		return interruptible(func(ctx context.Context) error {
			ctx, stop := untilReaderLeaves(ctx, os.Stdout)
			defer stop()
			terminal := isTerminal(os.Stdout)
			for rows, err := range server.Tail(ctx, args[0], options) {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				} else if err != nil {
					return err
				}
				if terminal {
					rows.Lines = render.SafeJSON(rows.Lines)
				}
				if _, err := os.Stdout.Write(rows.Lines); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
