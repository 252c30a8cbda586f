package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/weirstream/weir/internal/render"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/client"
)

// movesPoll is how often a command that waits for moves asks about them.
const movesPoll = 100 * time.Millisecond

func newRebalance() *cobra.Command {
	rebalance := &cobra.Command{
		Use:   "rebalance plan|apply|manual|auto",
		Short: "Show, carry out or hold back the moves that balance a cluster",
		Long: "A cluster balances itself, unless it is in manual mode. There, partitions move only\n" +
			"off a node that is lost, stopped or drained, and back to it.",
		Args: takes(0, 0, "give one of its commands"),
		RunE: func(c *cobra.Command, _ []string) error {
			return fmt.Errorf("give one of its commands: weir %s", c.Use)
		},
	}
	add := func(name, short string, run func(context.Context, *client.Client) error) {
		command := &cobra.Command{Use: name + " [--server ADDR]", Short: short, Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions}
		rebalance.AddCommand(remote(command, func(server *client.Client, _ []string) error {
			return interruptible(func(ctx context.Context) error { return run(ctx, server) })
		}))
	}
	add("plan", "Show the moves that would balance the cluster", showPlan)
	add("apply", "Carry the moves out, and wait until they are done", applyPlan)
	add("manual", "Stop balancing, and abandon the moves for balance that are under way", func(ctx context.Context, server *client.Client) error {
		return server.SetMode(ctx, weirv1.Mode_MODE_MANUAL)
	})
	add("auto", "Let the cluster balance itself, as it does by default", func(ctx context.Context, server *client.Client) error {
		return server.SetMode(ctx, weirv1.Mode_MODE_AUTOMATIC)
	})
	return rebalance
}

func showPlan(ctx context.Context, server *client.Client) error {
	plan, err := server.Plan(ctx)
	if err == nil {
		_, err = os.Stdout.WriteString(describePlan(plan))
	}
	return err
}

func describePlan(plan *weirv1.GetPlanResponse) string {
	mode := "Balancing is manual: weir rebalance apply carries a plan out.\n"
	switch {
	case plan.Mode == weirv1.Mode_MODE_ONCE:
		mode = "Balancing is manual, and this plan is being applied.\n"
	case plan.Mode == weirv1.Mode_MODE_AUTOMATIC && plan.Guarded:
		mode = "Balancing is automatic. After a mass failure, it waits until the nodes are stable.\n"
	case plan.Mode == weirv1.Mode_MODE_AUTOMATIC:
		mode = "Balancing is automatic.\n"
	}
	if len(plan.Moves) == 0 {
		return "No moves are needed. " + mode
	}
	table := [][]string{{"table", "of", "partitions", "from", "to", "bytes", "reason", "status"}}
	for _, m := range plan.Moves {
		of, status := "state", "planned"
		if m.Log {
			of = "log"
		}
		if m.Begun {
			status = strings.TrimSuffix("copying: "+m.Trouble, ": ")
		}
		table = append(table, []string{m.Table, of, grouped(uint64(len(m.Partitions))), m.From, m.To, humanize.IBytes(m.Bytes), m.Reason, status})
	}
	return render.Align(table) + "\n" + mode
}

func applyPlan(ctx context.Context, server *client.Client) error {
	if err := showPlan(ctx, server); err != nil {
		return err
	}
	if err := server.SetMode(ctx, weirv1.Mode_MODE_ONCE); err != nil {
		return err
	}
	return awaitMoves(ctx, server, "weir rebalance manual", func(plan *weirv1.GetPlanResponse) (bool, error) {
		if plan.Mode == weirv1.Mode_MODE_MANUAL && len(plan.Moves) > 0 {
			return false, errors.New("the cluster has stopped applying the plan, and there are moves left: see weir rebalance plan")
		}
		return len(plan.Moves) == 0 && plan.Mode != weirv1.Mode_MODE_ONCE, nil
	})
}

func newDrain() *cobra.Command {
	drain := &cobra.Command{
		Use:   "drain [--server ADDR] [--undo] NODE",
		Short: "Move all work off a node",
		Long: "Move all work off a node while pipelines run, and wait until it is empty.\n" +
			"It stays empty, even if it restarts, until --undo.",
		Args:              takes(1, 1, "give one node"),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	undo := drain.Flags().Bool("undo", false, "let the node have work again, beginning with what it had")
	return remote(drain, func(server *client.Client, args []string) error {
		return interruptible(func(ctx context.Context) error {
			if err := server.Drain(ctx, args[0], *undo); err != nil || *undo {
				return err
			}
			return awaitDrained(ctx, server, args[0])
		})
	})
}

func awaitDrained(ctx context.Context, server *client.Client, name string) error {
	return awaitMoves(ctx, server, "weir drain --undo "+name, func(plan *weirv1.GetPlanResponse) (bool, error) {
		cluster, err := server.Status(ctx)
		if err != nil {
			return false, err
		}
		i := slices.IndexFunc(cluster.Nodes, func(n *weirv1.Node) bool { return n.Name == name })
		if i >= 0 && cluster.Nodes[i].Status == "up" {
			return false, fmt.Errorf("the drain of %s has been undone", name)
		}
		return (i < 0 || cluster.Nodes[i].Status == "drained") && !slices.ContainsFunc(plan.Moves, func(m *weirv1.Moves) bool { return m.From == name }), nil
	})
}

// awaitMoves polls until done, and tells of whatever holds a move up.
func awaitMoves(ctx context.Context, server *client.Client, abandon string, done func(*weirv1.GetPlanResponse) (bool, error)) error {
	told := map[string]bool{"": true}
	for {
		plan, err := server.Plan(ctx)
		finished := false
		if err == nil {
			finished, err = done(plan)
		}
		if ctx.Err() != nil {
			fmt.Fprintf(os.Stderr, "The moves go on. To abandon them: %s\n", abandon)
		} else if finished {
			fmt.Fprintln(os.Stderr, "Done.")
		}
		if err != nil || finished {
			return err
		}
		for _, m := range plan.Moves {
			if !told[m.Trouble] {
				told[m.Trouble] = true
				fmt.Fprintln(os.Stderr, render.SafeText(fmt.Sprintf("%s waits for node %s: %s", m.Table, m.To, m.Trouble)))
			}
		}
		select {
		case <-time.After(movesPoll):
		case <-ctx.Done():
		}
	}
}
