package node

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"github.com/weirstream/weir/flowengine/connector/stdout"
	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

// JobConfig is what a job runs on.
type JobConfig struct {
	// DataDir keeps the checkpoints. Without one they last only as long as the job.
	DataDir string
	// StateBytes is the memory budget for all the pipelines' state.
	StateBytes int64
	// Stdout takes printed rows and the answers to SHOW and EXPLAIN.
	Stdout io.Writer
	// Adjust, if set, may change how each pipeline runs, before it is opened.
	Adjust func(*dataflow.Plan, *dataflow.Config)
}

// Job is a script that runs in this process, with no cluster.
type Job struct {
	*definitions
	config JobConfig
	lock   *flock.Flock
	// unstarted are the pipelines that have been opened, and that Run will not close.
	unstarted []*pipeline
}

// OpenJob checks a whole script, restores its pipelines, and checks their sources
// and sinks. If any of that fails, nothing has run. The caller must Close the job.
func OpenJob(script *syntax.Script, config JobConfig) (*Job, error) {
	d, err := define(script, dataDir(config.DataDir))
	if err != nil {
		return nil, err
	}
	j := &Job{definitions: d, config: config}
	if err := j.open(); err != nil {
		return nil, errors.Join(err, j.Close())
	}
	return j, nil
}

func (j *Job) temporary() bool { return j.config.DataDir == "" }

func (j *Job) open() (err error) {
	if j.temporary() {
		dir, err := os.MkdirTemp("", "weir-run-")
		if err != nil {
			return err
		}
		j.dir = dataDir(dir)
	}
	if j.lock, err = j.dir.lock(); err != nil {
		return err
	}
	budget, printer := dataflow.NewBudget(j.config.StateBytes), stdout.NewSink(j.config.Stdout)
	for _, p := range j.pipelines {
		plan := p.plan.Dataflow(printer)
		config := dataflow.Config{Store: j.dir.store(p.name()), Committer: j.dir.committer(p.name()), Budget: budget}
		if j.config.Adjust != nil {
			j.config.Adjust(plan, &config)
		}
		if err := p.open(j.dir, plan, config); err != nil {
			return err
		}
		j.unstarted = append(j.unstarted, p)
	}
	return nil
}

// Run runs the pipelines side by side until each has finished or failed. If ctx
// ends first, they commit what they have read and stop.
func (j *Job) Run(ctx context.Context) error {
	for _, name := range j.dropped {
		if j.findPipeline(name) == nil {
			if err := j.dir.drop(name); err != nil {
				return err
			}
		}
	}
	early := slices.IndexFunc(j.answers, func(a answer) bool { return a.waits })
	if early < 0 {
		early = len(j.answers)
	}
	if err := printAnswers(j.config.Stdout, j.answers[:early]); err != nil {
		return err
	}

	j.unstarted = nil
	errs := make([]error, len(j.pipelines))
	var running sync.WaitGroup
	for i, p := range j.pipelines {
		rejectedFile := func() (string, error) { return j.dir.rejectedFile(p.name()), nil }
		if j.temporary() {
			rejectedFile = temporaryRejectedFile
		}
		running.Go(func() { errs[i] = p.run(ctx, rejectedFile) })
	}
	running.Wait()
	return errors.Join(append(errs, printAnswers(j.config.Stdout, j.answers[early:]))...)
}

// Statuses returns each pipeline's, and may be called while the job runs.
func (j *Job) Statuses() []Status {
	statuses := make([]Status, len(j.pipelines))
	for i, p := range j.pipelines {
		statuses[i] = p.status()
	}
	return statuses
}

// RejectedFile returns the file in which Run left a pipeline's bad and late rows, or "".
func (j *Job) RejectedFile(name string) string { return j.findPipeline(name).rejectedFile }

// Close lets go of the data directory.
func (j *Job) Close() (err error) {
	for _, p := range j.unstarted {
		err = errors.Join(err, p.flow.Close())
	}
	if j.lock != nil {
		err = errors.Join(err, j.lock.Close())
	}
	if j.temporary() && j.dir != "" {
		err = errors.Join(err, os.RemoveAll(string(j.dir)))
	}
	return err
}
