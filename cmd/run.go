package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	weirv1 "github.com/weirstream/weir/proto/weir/v1"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/node"
)

func newRun(set extension.Set) *cobra.Command {
	var dataDir string
	memory := byteSize{least: leastMemory}
	run := &cobra.Command{
		Use:   "run [--data-dir DIR] FILE.sql",
		Short: "Run a SQL script until its inputs end",
		Long: "Run a SQL script until its inputs end. With - for the file, the script is standard input.\n\n" +
			"With --data-dir, a run that was interrupted or killed goes on from its last checkpoint,\n" +
			"and each result is written once. Without it, each run starts afresh.",
		Example:           "  weir run examples/sales.sql\n  weir run --data-dir state job.sql",
		Args:              takes(1, 1, "give one script to run"),
		ValidArgsFunction: cobra.FixedCompletions([]string{"sql"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(_ *cobra.Command, args []string) error {
			script, err := readScript(args[0])
			if err != nil {
				return err
			}
			stateBytes, err := limitMemory(memory.bytes)
			if err != nil {
				return err
			}
			return runJob(script, node.JobConfig{DataDir: dataDir, StateBytes: stateBytes, Set: set})
		},
	}
	run.Flags().StringVar(&dataDir, "data-dir", "", "keep checkpoints in this `directory`, and resume from them")
	run.Flags().Var(&memory, "memory", "the most memory to use, half of it for state (default 80% of the cgroup's or machine's)")
	_ = run.MarkFlagDirname("data-dir") // The flag exists.
	return run
}

func readScript(path string) (*syntax.Script, error) {
	in := os.Stdin
	if path == "-" {
		path = "stdin"
	} else {
		var err error
		if in, err = os.Open(path); err != nil {
			return nil, fmt.Errorf("cannot read the script: %w", err)
		}
		defer func() { _ = in.Close() }() // It was only read.
	}
	data, err := io.ReadAll(io.LimitReader(in, weirv1.MaxScriptBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the script: %w", err)
	}
	if len(data) > weirv1.MaxScriptBytes {
		return nil, fmt.Errorf("%s is larger than a script may be, which is %d MiB", path, weirv1.MaxScriptBytes>>20)
	}
	return syntax.NewScript(path, data)
}

func runJob(script *syntax.Script, config node.JobConfig) error {
	ctx, stop := untilSignal()
	defer stop()
	start, console := time.Now(), newConsole()
	config.Stdout = console
	job, err := node.OpenJob(script, config)
	if err != nil {
		return err
	}
	stopWatching := console.watch(job.Statuses)
	err = errors.Join(job.Run(ctx), job.Close())
	stopWatching()
	if errors.Is(err, syscall.EPIPE) {
		// The reader, such as head, has seen enough. That is no news, but another failure is.
		if err = withoutClosedPipe(err); err == nil {
			return exitCode(signalExit + syscall.SIGPIPE)
		}
	}
	summarize(os.Stderr, job, time.Since(start), config.DataDir != "")
	if err == nil && len(job.Statuses()) == 0 && !console.printed {
		fmt.Fprintf(os.Stderr, "%s has no query, so no rows were read.\n", script.Name)
	}

	unfinished := slices.ContainsFunc(job.Statuses(), func(s node.Status) bool { return s.Phase != dataflow.Finished })
	if err != nil || !unfinished {
		return err
	}
	if config.DataDir == "" {
		fmt.Fprintln(os.Stderr, "Interrupted. With --data-dir, a run can go on from where it stopped.")
	} else {
		fmt.Fprintln(os.Stderr, "Interrupted. Run the same command to go on from here.")
	}
	return context.Cause(ctx)
}

// withoutClosedPipe returns those of the errors joined in err that have another cause.
func withoutClosedPipe(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var others []error
		for _, err := range joined.Unwrap() {
			others = append(others, withoutClosedPipe(err))
		}
		return errors.Join(others...)
	}
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}
