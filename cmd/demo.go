package cmd

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/cmd/internal/demo"
)

func newDemo() *cobra.Command {
	config := demo.Config{Results: os.Stdout, Progress: os.Stderr}
	command := &cobra.Command{
		Use:   "demo [--listen ADDR] [--rate N]",
		Short: "Try a cluster on this machine, with traffic and live results",
		Long: "Start three nodes and a router, send them ad traffic, and print the results of four pipelines\n" +
			"until interrupted. It says what to try meanwhile, needs nothing else, and leaves nothing behind.",
		Args:              takes(0, 0, "give only flags"),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	command.Flags().StringVar(&config.Listen, "listen", "", "the router's `address` (default "+demo.UsualAddress+", or a free port if that is taken)")
	command.Flags().IntVar(&config.Rate, "rate", 2000, "the `number` of ad impressions in a second")
	command.RunE = func(*cobra.Command, []string) error {
		config.Remind = isTerminal(os.Stderr)
		if err := runDemo(config); err != nil {
			return advise(err)
		}
		fmt.Fprintln(os.Stderr, "\nThe demo has ended, and its processes and files are gone.")
		return nil
	}
	return command
}

// runDemo differs from untilSignal in that a hangup counts, and a second signal does not cut the tidying short.
func runDemo(config demo.Config) error {
	signal.Ignore(syscall.SIGPIPE)
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // As it is under nohup.
		signals = append(signals, syscall.SIGHUP)
	}
	signalled, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	ctx, release := untilReaderLeaves(signalled, os.Stdout)
	defer release()
	if err := demo.Run(ctx, config); err != nil || signalled.Err() != nil {
		return err
	}
	return context.Cause(ctx)
}

// withDemo gives a server the flag --demo, which makes it a part of a running demo.
func withDemo(server *cobra.Command) *cobra.Command {
	flags := server.Flags()
	flag := flags.String("demo", "", "join the weir demo in this `directory`, on free ports, and end when it does")
	server.PersistentPreRunE = func(*cobra.Command, []string) error {
		dir := demo.Dir(cmp.Or(*flag, os.Getenv("WEIR_DEMO")))
		if dir == "" {
			return readEnvironment(flags)
		}
		// The environment is left unread: it describes some other cluster.
		join := dir.JoinAsRouter
		if name := flags.Lookup("name"); name != nil {
			join = func() (*demo.Member, error) { return dir.JoinAsNode(name.Value.String()) }
		}
		member, err := join()
		if err != nil {
			return err
		}
		go func() {
			member.AwaitEnd()
			fmt.Fprintln(os.Stderr, "The demo has ended.")
			os.Exit(0) // There is no cluster left to hand anything over to.
		}()
		for name, value := range member.Flags {
			if !flags.Changed(name) {
				err = cmp.Or(err, flags.Set(name, value))
			}
		}
		return err
	}
	return server
}
