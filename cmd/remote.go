package cmd

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/render"
	"github.com/weirstream/weir/router/client"
)

// remote makes a command a client of the server that --server names.
func remote(command *cobra.Command, run func(server *client.Client, args []string) error) *cobra.Command {
	address := command.Flags().String("server", "127.0.0.1:7070", "the `address` of a router or a node, or several with commas between")
	readSecurity := clientSecurity(command.Flags())
	command.RunE = func(_ *cobra.Command, args []string) error {
		options, err := readSecurity()
		if err != nil {
			return err
		}
		options.ThroughServer = true
		server, err := client.Dial(*address, options)
		if err != nil {
			return fmt.Errorf("--server: %w", err)
		}
		defer func() { _ = server.Close() }() // All calls have ended.
		return advise(run(server, args))
	}
	return command
}

// advise returns what to tell the user of a client's error.
func advise(err error) error {
	switch _, silent := errors.AsType[exitCode](err); {
	case err == nil || silent:
		return err
	case errors.Is(err, syscall.EPIPE):
		// The reader, such as head, has seen enough.
		return exitCode(signalExit + syscall.SIGPIPE)
	case status.Code(err) == codes.Unauthenticated:
		return fmt.Errorf("%w\nGive the cluster's, with --token-file FILE or in WEIR_TOKEN.", err)
	case errors.Is(err, client.ErrUnreachable) && strings.Contains(err.Error(), "TLS"):
		return fmt.Errorf("%w\nA server that has --tls-cert needs --tls-ca FILE, or --tls, and any other needs neither.", err)
	case errors.Is(err, client.ErrUnreachable):
		return fmt.Errorf("%w\nStart a server with: weir node --name n1 --data-dir state\nOr name one that runs, with --server HOST:PORT.", err)
	default:
		// A message can quote a row, which anybody may have written.
		return errors.New(render.SafeText(err.Error()))
	}
}

// takes accepts a number of arguments, and otherwise gives the advice and the usage.
func takes(least, most int, advice string) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("%s: weir %s", advice, c.Use)
		}
		return nil
	}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
