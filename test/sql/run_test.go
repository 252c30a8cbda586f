// Package sql_test tests SQL from the outside: scripts run in this process, in ways
// that must not change their answers.
package sql_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/node"
	"github.com/weirstream/weir/test/internal/cases"
)

// attempt is how one run of a script goes. Zeros leave the defaults.
type attempt struct {
	threads, chunkBytes, partitions int
	stop                            stop
}

// oneLine is the chunk size at which each row is a batch.
const oneLine = 1

// patience is how long a run may take before it counts as stuck.
const patience = time.Minute

// run runs a case's script once on the data directory in dir. It reports whether
// the attempt was cut short as planned.
func (a attempt) run(ctx context.Context, c *cases.Case, dir string) (o cases.Outcome, stopped bool) {
	ctx, interrupt := context.WithTimeout(ctx, patience)
	defer interrupt()
	var stdout strings.Builder
	job, err := node.OpenJob(&syntax.Script{Name: "job.sql", Text: c.Script(dir)}, node.JobConfig{
		DataDir: filepath.Join(dir, "state"), StateBytes: 1 << 30, Stdout: &stdout,
		Adjust: func(plan *dataflow.Plan, config *dataflow.Config) {
			config.Threads, config.ChunkBytes = a.threads, a.chunkBytes
			if a.partitions > 0 {
				plan.Partitions = a.partitions
			}
			a.stop.arrange(plan, config, interrupt)
		},
	})
	if err != nil {
		return cases.Outcome{Err: err}, false
	}
	o.Err = errors.Join(job.Run(ctx), job.Close())
	o.Stdout = stdout.String()
	for _, s := range job.Statuses() {
		o.Counts.Late += s.Late
		o.Counts.Bad += s.Bad
		o.Counts.Future += s.Future
		stopped = stopped || s.Phase == dataflow.Paused
		if s.Phase == dataflow.Running {
			o.Err = errors.Join(o.Err, fmt.Errorf("%s has stopped, and says that it is running", s.Name))
		}
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return cases.Outcome{Err: fmt.Errorf("no end in %s", patience)}, false
	}
	return o, stopped || errors.Is(o.Err, errCrash)
}

// runCase makes one attempt after another until the script has ended. It returns the
// last outcome, and how many attempts were cut short.
func runCase(t *testing.T, c *cases.Case, dir string, attempts ...attempt) (o cases.Outcome, stops int) {
	t.Helper()
	if err := c.WriteInput(dir); err != nil {
		t.Fatal(err)
	}
	for _, a := range attempts {
		var stopped bool
		if o, stopped = a.run(t.Context(), c, dir); !stopped {
			break
		}
		stops++
	}
	return o, stops
}
