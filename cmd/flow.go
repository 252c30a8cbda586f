package cmd

import (
	"context"
	"encoding/json/jsontext"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/internal/suggest"
	"github.com/weirstream/weir/router/client"
)

// The command line knows records and results only as JSON.
type (
	jsonValue = jsontext.Value
	jsonFlow  = client.RemoteFlow[jsonValue, jsonValue]
	jsonState = client.State[jsonValue]
)

func newFlow() *cobra.Command {
	flow := &cobra.Command{
		Use:   "flow",
		Short: "Offer records to Go flows, and operate their runs",
		Long: "Offer records to the Go flows that nodes have registered, and operate their runs.\n\n" +
			"A run is named by its key, which picks its partition, and an id within the key.\n" +
			"A command that changes a run exits once it is durable.",
		Example: "  weir flow offer approval order-17 '{\"total\": 950}'\n  weir flow list approval --status parked\n" +
			"  weir flow resume approval order-17 '{\"approved\": true}'\n  weir flow wait approval order-17",
		// Cobra would answer a mistyped command with the help, and exit with 0.
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) == 0 {
				return c.Help()
			}
			var names []string
			for _, sub := range c.Commands() {
				names = append(names, sub.Name())
			}
			return fmt.Errorf("weir flow has no command %.60q: %s", args[0], suggest.Hint(args[0], names, "see weir flow --help"))
		},
	}
	flow.AddCommand(newFlowOffer(), newFlowComplete(), newFlowResume(), newFlowCancel(), newFlowList(), newFlowWait())
	return flow
}

// onFlow is remote for a command whose first argument names a flow. It passes on the others.
func onFlow(command *cobra.Command, run func(ctx context.Context, flow jsonFlow, args []string) error) *cobra.Command {
	command.ValidArgsFunction = cobra.NoFileCompletions
	return remote(command, func(server *client.Client, args []string) error {
		return interruptible(func(ctx context.Context) error {
			return run(ctx, client.Flow[jsonValue, jsonValue](server, args[0]), args[1:])
		})
	})
}
