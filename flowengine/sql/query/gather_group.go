package query

import (
	"context"

	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/internal/extsort"
)

// grouper is GROUP BY. Groups that outgrow their half of the memory are spilled, and merged in the order of their keys.
type grouper struct {
	end
	*run
	grouping *operator.Grouping
	after    operator.Env
	// head is what partly aggregates, unless the owners have.
	head operator.Operator

	ctx     context.Context
	totals  *operator.Totals
	spilled *extsort.Sorter
}

func (r *run) newGrouper(grouping *operator.Grouping, env operator.Env, partial bool) *grouper {
	g := &grouper{run: r, grouping: grouping, after: env}
	g.after.Next = sink{take: func(b *operator.Batch) error {
		if err := context.Cause(g.ctx); err != nil {
			return err
		}
		return env.Next.Process(b)
	}}
	if g.head = (sink{take: g.merge}); !partial {
		g.head = grouping.Partial(operator.Env{Next: g.head})
	}
	return g
}

func (g *grouper) begin(ctx context.Context) {
	g.ctx, g.totals = ctx, g.grouping.Totals(g.after)
}

func (g *grouper) Process(b *operator.Batch) error { return g.head.Process(b) }

func (g *grouper) merge(b *operator.Batch) error {
	if err := g.totals.Process(b); err != nil || int64(g.totals.Bytes()) <= g.env.Memory/2 {
		return err
	} else if g.spilled == nil {
		g.spilled = extsort.New(g.env.Scratch, g.env.Memory/2)
	}
	return g.totals.Spill(g.spilled.Add)
}

func (g *grouper) finish() error {
	if err := g.head.Flush(); err != nil {
		return err
	} else if g.spilled != nil {
		if err := g.totals.Spill(g.spilled.Add); err != nil {
			return err
		} else if err := each(g.spilled, g.totals.Unspill); err != nil {
			return err
		}
	}
	return g.totals.Finish()
}

func (g *grouper) close() {
	free(g.spilled)
	g.ctx, g.totals, g.spilled = nil, nil, nil
}
