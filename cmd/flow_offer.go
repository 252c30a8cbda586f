package cmd

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/internal/render"
)

func newFlowOffer() *cobra.Command {
	var id, step string
	var open, wait bool
	offer := &cobra.Command{
		Use:   "offer FLOW KEY [JSON...] [--run ID] [--step NAME] [--open] [--wait]",
		Short: "Start a run with some records",
		Long: "Start a run with the records in the arguments, or else on standard input, and print its id.\n" +
			"Records are JSON values with white space between. Put -- before a negative number.\n" +
			"The first offer creates the flow, unless CREATE FLOW has.",
		Example: "  weir flow offer approval order-17 '{\"total\": 950}'\n  weir flow offer sum today 1 2 3 --wait\n" +
			"  weir flow offer approval order-18 --run first < order.json   # safe to repeat\n" +
			"  weir flow offer sum today 4 5 --run tally --open             # until weir flow complete",
		Args: takes(2, math.MaxInt, "give a flow and a key"),
	}
	offer.Flags().StringVar(&id, "run", "", "give the run this `id`; without --open, an offer for a run that exists does nothing")
	offer.Flags().StringVar(&step, "step", "", "begin at the step with this `name`, and not at the first")
	offer.Flags().BoolVar(&open, "open", false, "leave the run open for more records, or add these to the open run that --run names")
	offer.Flags().BoolVar(&wait, "wait", false, "wait until the run has ended, and print its results in place of its id")
	return onFlow(offer, func(ctx context.Context, flow jsonFlow, args []string) error {
		key, texts := args[0], args[1:]
		if len(texts) == 0 {
			texts = []string{"-"}
		}
		records, err := readValues(ctx, texts)
		if err != nil {
			return err
		} else if len(records) == 0 && !open {
			return errors.New("there are no records: give them as arguments, or on standard input")
		}
		flow = flow.At[jsonValue](step)
		run := flow.Run(key, id)
		switch {
		case id == "" && open:
			run, err = flow.Open(ctx, key, records...)
		case id == "":
			run, err = flow.Offer(ctx, key, records...)
		case open:
			err = run.Add(ctx, records...)
		default:
			err = run.Offer(ctx, records...)
		}
		if err != nil {
			return err
		} else if !wait {
			_, err = fmt.Println(render.SafeLine(run.ID))
			return err
		}
		fmt.Fprintf(os.Stderr, "Waiting for %s.\n", run)
		return printOutcome(run.Ended(ctx))
	})
}

func newFlowComplete() *cobra.Command {
	complete := &cobra.Command{
		Use:     "complete FLOW KEY RUN",
		Short:   "Say that an open run will get no more records",
		Long:    "Say that a run which was offered with --open will get no more records, so that it can finish.",
		Example: "  weir flow offer sum today 1 2 --run tally --open\n  weir flow complete sum today tally",
		Args:    takes(3, 3, "give a flow, a key and the run's id"),
	}
	return onFlow(complete, func(ctx context.Context, flow jsonFlow, args []string) error {
		return flow.Run(args[0], args[1]).Complete(ctx)
	})
}

func newFlowCancel() *cobra.Command {
	cancel := &cobra.Command{
		Use:     "cancel FLOW KEY [RUN]",
		Short:   "End a run, or all of a key's open runs",
		Long:    "End the run with an id, or else all of the key's open runs. One that has ended stays as it is.",
		Example: "  weir flow cancel approval order-17\n  weir flow cancel sum today tally",
		Args:    takes(2, 3, "give a flow, a key, and at most one run's id"),
	}
	return onFlow(cancel, func(ctx context.Context, flow jsonFlow, args []string) error {
		if len(args) == 1 {
			return flow.Cancel(ctx, args[0])
		}
		return flow.Run(args[0], args[1]).Cancel(ctx)
	})
}
