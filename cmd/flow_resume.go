package cmd

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/router/client"
)

func newFlowResume() *cobra.Command {
	var block, run, record, id string
	resume := &cobra.Command{
		Use:   "resume FLOW KEY [VALUE] [--block NAME] [--run ID] [--record KEY] [--id ID]",
		Short: "Release the records that are parked at a block",
		Long: "Release the records that are parked at a block, in all of a key's open runs.\n" +
			"VALUE is one JSON value, such as a decision, or - for standard input.\n\n" +
			"A resume that comes first waits for its record. Of equal resumes for a key only the first counts, so it is safe to repeat.",
		Example: "  weir flow resume approval order-17 '{\"approved\": true}'\n" +
			"  weir flow resume review draft-4 '\"again\"' --block editor --id round-2",
		Args: takes(2, 3, "give a flow, a key, and at most one value, in quotes"),
	}
	resume.Flags().StringVar(&block, "block", "", "the block's `name`, if the flow has more than one")
	resume.Flags().StringVar(&run, "run", "", "resume only the run with this `id`")
	resume.Flags().StringVar(&record, "record", "", "resume only the records that have this `key` at the block")
	resume.Flags().StringVar(&id, "id", "", "any `text` that tells this resume from an equal one before it, as in a loop")
	return onFlow(resume, func(ctx context.Context, flow jsonFlow, args []string) error {
		options := []client.ResumeOption{client.ForRun(run), client.ForRecord(record), client.WithID(id)}
		if len(args) == 1 {
			return flow.Release(ctx, args[0], block, options...)
		}
		values, err := readValues(ctx, args[1:])
		if err != nil {
			return err
		} else if len(values) != 1 {
			return fmt.Errorf("a resume takes one JSON value, and this has %d: leave VALUE out to give none", len(values))
		}
		return flow.Resume(ctx, args[0], block, values[0], options...)
	})
}
