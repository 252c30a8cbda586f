package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/internal/render"
	"github.com/weirstream/weir/router/client"
)

func newFlowWait() *cobra.Command {
	var atRest bool
	wait := &cobra.Command{
		Use:   "wait FLOW KEY [RUN] [--at-rest]",
		Short: "Wait for a run to end, and print its results",
		Long: "Wait until a run has ended, and print its results as JSON lines. With no id, it is the key's latest run.\n" +
			"The exit code is not 0 if the run failed or was cancelled, or had more results than a run keeps.",
		Example: "  weir flow wait approval order-17\n  weir flow wait sum today tally\n  weir flow wait approval order-17 --at-rest",
		Args:    takes(2, 3, "give a flow, a key, and at most one run's id"),
	}
	wait.Flags().BoolVar(&atRest, "at-rest", false, "stop waiting too when the run is parked, or open with nothing to do")
	return onFlow(wait, func(ctx context.Context, flow jsonFlow, args []string) (err error) {
		run := flow.Run(args[0], "")
		if len(args) == 2 {
			run.ID = args[1]
		} else if run.ID, err = latestRun(ctx, flow, run.Key); err != nil {
			return err
		}
		if atRest {
			return printOutcome(run.AtRest(ctx))
		}
		return printOutcome(run.Ended(ctx))
	})
}

func latestRun(ctx context.Context, flow jsonFlow, key string) (id string, _ error) {
	if key == "" {
		return "", errors.New("the key is empty: give that of the run")
	}
	var latest jsonState
	for state, err := range flow.Runs(ctx, client.RunFilter{Key: key}) {
		if err != nil {
			return "", err
		} else if !state.Started.Before(latest.Started) {
			latest = state
		}
	}
	if latest.ID == "" {
		return "", fmt.Errorf("the key %q has no run: weir flow list shows those that there are", key)
	}
	return latest.ID, nil
}

// printOutcome prints the results of a run that was waited for, and returns what is amiss with it.
func printOutcome(state jsonState, err error) error {
	if err != nil {
		return err
	}
	if !state.Status.Ended() {
		fmt.Fprintf(os.Stderr, "The run is %s.\n", state.Status)
	}
	_, err = os.Stdout.Write(render.SafeJSON(state.Lines))
	return cmp.Or(err, state.Err())
}
