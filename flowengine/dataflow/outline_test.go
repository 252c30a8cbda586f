package dataflow_test

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition"
)

// replace stops the pipeline at a barrier, and gives it another query.
func (r *rig) replace(query string) {
	pass(2 * time.Second)
	r.interrupt()
	must(r.t, r.wait())
	r.plan = newRig(r.t, query).plan
}

func TestAReplacedQueryKeepsItsOpenWindows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, perMinute)
		r.start()
		for _, s := range []*stream{r.a, r.b} {
			s.send(1, 1)
			s.send(61, 1)
		}
		r.replace("SELECT COUNT(*) AS n FROM t GROUP BY TUMBLE('1 hour')")
		_, err := dataflow.Open(r.flow(), r.config)
		if _, refused := errors.AsType[*dataflow.ChangedError](err); !refused {
			t.Fatalf("a new window gave %v", err)
		}
		r.replace("SELECT COUNT(*) * 10 AS tens FROM t GROUP BY TUMBLE('1 minute')")
		r.start()
		r.a.send(62, 1)
		r.finish()
		r.expect(`{"m":0,"n":2}`, `{"tens":30}`)
	})
}

func TestTheStateOfADroppedStepLeavesTheStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "SELECT k, COUNT(*) AS n FROM t GROUP BY k, TUMBLE('1 minute')")
		steps := r.plan.Outline().Steps
		stored := func() (records int) {
			must(t, checkpoint.Read(r.config.Store, r.config.Committer.Last, func(c checkpoint.Commit, s *checkpoint.Snapshot) (err error) {
				for step := range steps {
					for id := range partition.ID(c.Partitions) {
						found, failed := s.Latest(checkpoint.Address{Operator: step, Partition: id})
						records, err = records+len(found), errors.Join(err, failed)
					}
				}
				return err
			}))
			return records
		}
		r.start()
		r.a.send(1, keys(100)...)
		r.b.send(1, 0)
		r.replace("SELECT k FROM t")
		before := stored()
		r.start()
		r.finish()
		if after, dropped := stored(), r.Status().DroppedSteps; before != 100 || after != 0 || !slices.Equal(dropped, slices.Collect(maps.Values(steps))) {
			t.Errorf("%d records became %d, and the status tells of %q", before, after, dropped)
		}
	})
}

func TestTheSameQueryMayNotKeyItsSinkAnotherWay(t *testing.T) {
	r := newRig(t, "SELECT k FROM t")
	r.start()
	r.finish()
	flow := r.flow()
	flow.Outline.Fixed["the sink"] += ", by another key"
	_, err := dataflow.Open(flow, r.config)
	if _, refused := errors.AsType[*dataflow.ChangedError](err); !refused {
		t.Fatalf("it gave %v", err)
	}
}
