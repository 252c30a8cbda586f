package cmd

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/internal/render"
	"github.com/weirstream/weir/router/client"
)

// submitGrace is how long an interrupted submit waits for the lines that it has read,
// so as to leave none in doubt.
const submitGrace = 2 * time.Second

func newSubmit() *cobra.Command {
	submit := &cobra.Command{
		Use:   "submit [--server ADDR] TABLE [FILE]",
		Short: "Send JSON lines to a grpc table",
		Long: "Send JSON lines to a grpc table, from a file or from standard input.\n\n" +
			"A line that does not fit the table is refused, with its reason, and the others are stored.\n" +
			"The exit code is 0 only once every line is durable.",
		Example: "  weir submit clicks clicks.json\n  echo '{\"page\": \"/\"}' | weir submit clicks",
		Args:    takes(1, 2, "give a table, and at most one file"),
	}
	return remote(submit, func(server *client.Client, args []string) error {
		s := &submission{table: args[0], name: "stdin", console: newConsole()}
		if len(args) == 1 || args[1] == "-" {
			return s.run(server, os.Stdin)
		}
		file, err := os.Open(args[1])
		if err != nil {
			return fmt.Errorf("cannot read the rows: %w", err)
		}
		defer func() { _ = file.Close() }() // It was only read.
		s.name = args[1]
		return s.run(server, file)
	})
}

// submission is one input on its way to a table.
type submission struct {
	table, name string
	console     *console
	refused     uint64
}

func (s *submission) run(server *client.Client, in *os.File) error {
	ctx, stop := untilSignal()
	defer stop()
	writer, err := server.NewWriter(ctx, s.table, client.WriterOptions{OnRefused: s.refuse})
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	if isTerminal(in) {
		s.console.show("Type one JSON object a line, and Ctrl-D to end.\n", "")
		s.console.terminal = false // Progress would erase what is being typed.
	}
	whole, err := s.send(ctx, writer, in)

	// By now all is settled, or else something has gone wrong.
	grace, cancel := context.WithTimeout(context.Background(), submitGrace)
	defer cancel()
	result, closing := writer.Close(grace)
	s.console.show(s.account(result, whole), "")
	if err = cmp.Or(err, closing); err == nil && s.refused > 0 {
		return exitCode(1)
	}
	return err
}

// send shows progress until all of the input is settled, and says whether all was read.
func (s *submission) send(ctx context.Context, writer *client.Writer, in io.Reader) (whole bool, _ error) {
	read, finished := make(chan struct{}), make(chan error, 1)
	// Nothing interrupts a read of standard input, so this may last until the process exits.
	go func() {
		start := opening{name: s.name}
		err := copyLines(in, func(lines []byte) error {
			if err := start.check(lines); err != nil {
				return err
			}
			return writer.Write(ctx, lines)
		})
		if err == nil {
			close(read)
		}
		_, flushing := writer.Flush(ctx)
		finished <- cmp.Or(err, flushing)
	}()
	var err error
	for start, tick, going := time.Now(), time.Tick(refreshInterval), true; going; {
		select {
		case <-tick:
			now := writer.Progress()
			s.console.show("", fmt.Sprintf("%s stored  %s/s  %s waiting", rows(int64(now.Stored)),
				grouped(uint64(float64(now.Stored)/time.Since(start).Seconds())), grouped(now.Lines-now.Settled)))
		case err = <-finished:
			going = false
		case <-writer.Done():
			going = false
		case <-ctx.Done():
			going = false
		}
	}
	select {
	case <-read:
		whole = true
	default:
	}
	return whole, cmp.Or(context.Cause(ctx), err)
}

func (s *submission) refuse(r client.Refusal) {
	s.refused++
	s.console.show(render.SafeLine(fmt.Sprintf("%s:%d: %s", s.name, r.Line, r.Fault()))+"\n", "")
}

// account says exactly what was stored.
func (s *submission) account(r client.Result, whole bool) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Stored %s in %s", rows(int64(r.Stored)), s.table)
	if r.Stored > 0 && (!whole || r.Settled < r.Lines) {
		fmt.Fprintf(&text, ", from %s", lineRange(1, r.Settled))
	}
	if s.refused > 0 {
		fmt.Fprintf(&text, "; refused %s", grouped(s.refused))
	}
	text.WriteString(".\n")
	sent := r.Settled + r.Unknown
	if r.Unknown > 0 {
		fmt.Fprintf(&text, "Sent but not confirmed, so perhaps stored: %s.\n", lineRange(r.Settled+1, sent))
	}
	if !whole || sent < r.Lines {
		fmt.Fprintf(&text, "Not stored: anything from line %d on.\n", sent+1)
	}
	return text.String()
}

func lineRange(first, last uint64) string {
	if first == last {
		return fmt.Sprint("line ", first)
	}
	return fmt.Sprintf("lines %d to %d", first, last)
}
