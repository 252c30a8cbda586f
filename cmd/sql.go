package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/internal/render"
	"github.com/weirstream/weir/router/client"
)

func newSQL() *cobra.Command {
	var text, file string
	format := render.Table
	sql := &cobra.Command{
		Use:   "sql [--server ADDR] [--format table|json|csv] [-c SQL | -f FILE]",
		Short: "Run SQL on a cluster, or open a shell",
		Long: "Run SQL on a cluster: the text of -c, the file of -f, or a script on standard input.\n" +
			"With none of these, open a shell.\n\n" + shellHelp,
		Example: "  weir sql -c 'SHOW STREAMING TABLES'\n  weir sql -f job.sql\n  weir sql --format json -c 'SELECT * FROM clicks' | head",
		Args:    takes(0, 0, "give SQL with -c, or a file with -f"),
	}
	sql.Flags().StringVarP(&text, "command", "c", "", "run this `SQL`")
	sql.Flags().StringVarP(&file, "file", "f", "", "run the script in this `file`")
	sql.Flags().Var(&format, "format", "how to show answers: table, json (one object a line) or csv")
	_ = sql.MarkFlagFilename("file", "sql") // The flags exist.
	_ = sql.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"table", "json", "csv"}, cobra.ShellCompDirectiveNoFileComp))
	return remote(sql, func(server *client.Client, _ []string) error {
		hasText := text != "" || sql.Flags().Changed("command")
		hasFile := file != "" || sql.Flags().Changed("file")
		switch {
		case hasText && hasFile:
			return errors.New("give either -c or -f, not both")
		case hasText:
			return runSQL(server.Execute, format, text)
		case !hasFile && isTerminal(os.Stdin):
			return runShell(server, format)
		case !hasFile:
			file = "-"
		}
		script, err := readScript(file)
		if err != nil {
			return err
		}
		return runSQL(func(ctx context.Context, sql string) iter.Seq2[client.Part, error] {
			return server.ExecuteNamed(ctx, script.Name, sql)
		}, format, script.Text)
	})
}

// runSQL prints a script's answers as they come, until they end or a signal does.
func runSQL(execute func(context.Context, string) iter.Seq2[client.Part, error], format render.Format, sql string) error {
	return interruptible(func(ctx context.Context) error {
		ctx, stop := untilReaderLeaves(ctx, os.Stdout)
		defer stop()
		printer := &render.Printer{Out: os.Stdout, Format: format, Terminal: isTerminal(os.Stdout)}
		for part, err := range execute(ctx, sql) {
			if err == nil {
				err = printPart(printer, part)
			}
			if err != nil {
				return cmp.Or(context.Cause(ctx), err)
			}
		}
		return printer.End()
	})
}

func printPart(printer *render.Printer, part client.Part) error {
	switch {
	case part.Done != "":
		err := printer.End()
		fmt.Fprintln(os.Stderr, render.SafeText(part.Done))
		return err
	case part.Text != "":
		return printer.Text(part.Text)
	case part.Columns != nil:
		names := make([]string, len(part.Columns))
		for i, column := range part.Columns {
			names[i] = column.Name
		}
		return printer.Begin(names)
	default:
		return printer.Rows(part.Rows)
	}
}
