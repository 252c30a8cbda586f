package cmd

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/internal/render"
	"github.com/weirstream/weir/router/client"
)

// listBytes is how many rows are printed at once, and so are lined up together.
const listBytes = 1 << 20

// runRow is a line of weir flow list, and runColumns has its fields' names.
type runRow struct {
	Key     string         `json:"key"`
	Run     string         `json:"run"`
	Status  runs.Status    `json:"status"`
	Parked  map[string]int `json:"parked,omitempty"`
	Started string         `json:"started"`
	Changed string         `json:"changed"`
	Error   string         `json:"error,omitempty"`
}

var runColumns = []string{"key", "run", "status", "parked", "started", "changed", "error"}

func newFlowList() *cobra.Command {
	var status string
	format := render.Table
	list := &cobra.Command{
		Use:   "list FLOW [KEY] [--status STATUS] [--format table|json|csv]",
		Short: "List a flow's runs",
		Long: "List a flow's runs, or one key's, by key and then by id. Times are in UTC.\n" +
			"The column parked counts the records at each block.",
		Example: "  weir flow list approval\n  weir flow list approval order-17\n  weir flow list approval --status parked --format json",
		Args:    takes(1, 2, "give a flow, and at most one key"),
	}
	list.Flags().StringVar(&status, "status", "", "list only the runs with this `status`: running, parked, open, finished, failed or cancelled")
	list.Flags().Var(&format, "format", "how to show runs: table, json (one object a line) or csv")
	return onFlow(list, func(ctx context.Context, flow jsonFlow, args []string) error {
		filter := client.RunFilter{Status: runs.Status(status)}
		if len(args) > 0 {
			filter.Key = args[0]
		}
		return printRuns(ctx, flow, filter, &render.Printer{Out: os.Stdout, Format: format, Terminal: isTerminal(os.Stdout)})
	})
}

func printRuns(ctx context.Context, flow jsonFlow, filter client.RunFilter, printer *render.Printer) error {
	if err := printer.Begin(runColumns); err != nil {
		return err
	}
	var lines bytes.Buffer
	encoder := jsontext.NewEncoder(&lines, json.Deterministic(true))
	for s, err := range flow.Runs(ctx, filter) {
		if err == nil {
			row := runRow{s.Key, s.ID, s.Status, s.Parked, s.Started.UTC().Format(time.RFC3339), s.Changed.UTC().Format(time.RFC3339), s.Error}
			err = json.MarshalEncode(encoder, row)
		}
		if err == nil && lines.Len() >= listBytes {
			err = printer.Rows(lines.Next(lines.Len()))
		}
		if err != nil {
			return err
		}
	}
	return cmp.Or(printer.Rows(lines.Bytes()), printer.End())
}
