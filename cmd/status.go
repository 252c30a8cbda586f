package cmd

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/weirstream/weir/internal/render"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/client"
)

func newStatus() *cobra.Command {
	status := &cobra.Command{
		Use:   "status [--server ADDR]",
		Short: "Show a cluster's nodes and pipelines",
		Long: "Show a cluster's nodes and pipelines. For a program to read, there is\n" +
			"weir sql --format json -c 'SHOW NODES; SHOW STREAMING TABLES'.",
		Args:              takes(0, 0, "give no arguments"),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	return remote(status, func(server *client.Client, _ []string) error {
		cluster, err := server.Status(context.Background())
		if err != nil {
			return err
		}
		_, err = os.Stdout.WriteString(describeNodes(cluster.Nodes) + "\n" + describePipelines(cluster.Pipelines))
		return err
	})
}

func describeNodes(nodes []*weirv1.Node) string {
	table := [][]string{{"node", "status", "address", "partitions", "state"}}
	for _, n := range nodes {
		status := n.Status
		if n.Leader {
			status += ", leader"
		}
		table = append(table, []string{
			n.Name, status, n.Address, grouped(uint64(n.Partitions)), humanize.IBytes(n.StateBytes) + " of " + humanize.IBytes(n.StateBudget),
		})
	}
	return render.Align(table)
}

func describePipelines(pipelines []*weirv1.Pipeline) string {
	if len(pipelines) == 0 {
		return "There are no pipelines. CREATE STREAMING TABLE starts one.\n"
	}
	table := [][]string{{"pipeline", "status", "restarts", "rows in", "rows out", "late", "bad", "watermark (UTC)", "lag", "state"}}
	var reasons strings.Builder
	for _, p := range pipelines {
		watermark := "none"
		if p.Watermark != nil {
			// Once all input has ended, a watermark is past every date.
			if at := time.UnixMicro(*p.Watermark).UTC(); at.Year() > 9999 {
				watermark = "end"
			} else {
				watermark = at.Format(time.DateTime)
			}
		}
		lag := humanize.IBytes(p.LagBytes)
		if p.LagRows > 0 {
			lag = rows(int64(p.LagRows))
		}
		table = append(table, []string{
			p.Name, p.Status, grouped(p.Restarts), grouped(p.RowsIn), grouped(p.RowsOut), grouped(p.LateRows), grouped(p.BadRows),
			watermark, lag, humanize.IBytes(p.StateBytes),
		})
		if p.Error != "" {
			fmt.Fprintf(&reasons, "\n%s: %s: %s\n", p.Name, p.Status, strings.ReplaceAll(strings.TrimSpace(p.Error), "\n", "\n  "))
		}
	}
	return render.Align(table) + render.SafeText(reasons.String())
}

func grouped(n uint64) string { return humanize.Comma(int64(n)) }
