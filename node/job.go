// Package node is the worker: it carries out SQL statements and hosts the pipelines
// that they create. A Job runs one script by itself. Run makes the process a node of
// a cluster, which also takes rows for grpc tables, embeds a router and stands for leader.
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
	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/render"
	"github.com/weirstream/weir/node/internal/statement"
)

// JobConfig is what a job runs on.
type JobConfig struct {
	// DataDir keeps the checkpoints. Without one they last only as long as the job.
	DataDir string
	// StateBytes is the memory budget for all the pipelines' state.
	StateBytes int64
	// Stdout takes printed rows and the answers to SHOW and EXPLAIN.
	Stdout io.Writer
	// Set is the flows and functions that the script may name, from Register.
	Set extension.Set
	// Adjust, if set, may change how each pipeline runs, before it is opened.
	Adjust func(*dataflow.Plan, *dataflow.Config)
}

// Job is a script that runs in this process, with no cluster.
type Job struct {
	config    JobConfig
	script    statement.Outcome
	pipelines []*pipeline
	dir       dataDir
	lock      *flock.Flock
	// unstarted are the pipelines that have been opened, and that Run will not close.
	unstarted []*pipeline
}

// OpenJob checks a whole script, restores its pipelines, and checks their sources
// and sinks. If any of that fails, nothing has run. The caller must Close the job.
func OpenJob(script *syntax.Script, config JobConfig) (*Job, error) {
	j := &Job{config: config, dir: dataDir(config.DataDir)}
	rules := statement.Rules{HasState: j.dir.has, Library: catalog.LibraryOf(config.Set)}
	if !j.temporary() {
		rules.DataDir, rules.Checkpoints = config.DataDir, j.dir.pipelines()
	}
	var err error
	if j.script, err = (statement.Catalog{}).Apply(script, rules); err != nil {
		return nil, err
	}
	if err := j.open(); err != nil {
		return nil, errors.Join(err, j.Close())
	}
	return j, nil
}

func (j *Job) temporary() bool { return j.config.DataDir == "" }

func (j *Job) open() (err error) {
	if j.temporary() {
		j.dir, j.lock, err = temporaryDataDir()
	} else {
		j.lock, err = j.dir.lock()
	}
	if err != nil {
		return err
	}
	budget, host := dataflow.NewBudget(j.config.StateBytes), catalog.Host{Stdout: stdout.NewSink(j.config.Stdout), Variable: variable, Set: j.config.Set}
	for _, planned := range j.script.Pipelines {
		p, plan := &pipeline{name: planned.Name.Text, dir: j.dir, paused: planned.Paused}, planned.Dataflow(host)
		config := dataflow.Config{Store: j.dir.store(p.name), Committer: j.dir.committer(p.name), Budget: budget}
		if j.config.Adjust != nil {
			j.config.Adjust(plan, &config)
		}
		if err := p.open(plan, config); err != nil {
			return err
		}
		j.pipelines, j.unstarted = append(j.pipelines, p), append(j.unstarted, p)
	}
	return nil
}

// Run runs the pipelines side by side until each has finished or failed. If ctx
// ends first, they commit what they have read and stop.
func (j *Job) Run(ctx context.Context) error {
	for _, name := range j.script.Dropped {
		if j.findPipeline(name) == nil {
			if err := j.dir.drop(name); err != nil {
				return err
			}
		}
	}
	// Answers that tell of pipelines' rows come once those have stopped.
	steps, printer := j.script.Steps, &render.Printer{Out: j.config.Stdout, Format: render.Table}
	early := slices.IndexFunc(steps, func(s statement.Step) bool { return s.Live })
	if early < 0 {
		early = len(steps)
	}
	if err := j.print(printer, steps[:early]); err != nil {
		return err
	}

	j.unstarted = nil
	errs := make([]error, len(j.pipelines))
	var running sync.WaitGroup
	for i, p := range j.pipelines {
		rejectedFile := func() (string, error) {
			if j.temporary() {
				return temporaryRejectedFile()
			}
			return j.dir.rejectedFile(p.name), nil
		}
		running.Go(func() { errs[i] = p.run(ctx, rejectedFile) })
	}
	running.Wait()
	return errors.Join(append(errs, j.print(printer, steps[early:]))...)
}

func (j *Job) print(printer *render.Printer, steps []statement.Step) (err error) {
	running := statement.Running{
		Status: func(name string) (dataflow.Status, bool) {
			if p := j.findPipeline(name); p != nil {
				return p.status(), true
			}
			return dataflow.Status{}, false
		},
		Rejected: func(name string) ([]operator.Rejection, error) {
			if p := j.findPipeline(name); p != nil {
				return p.rejected, nil
			}
			return nil, nil
		},
	}
	for _, step := range steps {
		if step.Text != "" {
			err = errors.Join(err, printer.Text(step.Text))
		} else if step.Answer != nil {
			answer, failed := step.Answer(running)
			var names []string
			for _, f := range answer.Fields {
				names = append(names, f.Name)
			}
			err = errors.Join(err, failed, printer.Begin(names), printer.Rows(answer.Lines))
		}
	}
	return err
}

func (j *Job) findPipeline(name string) *pipeline {
	for _, p := range j.pipelines {
		if catalog.Fold(p.name) == catalog.Fold(name) {
			return p
		}
	}
	return nil
}

// Statuses returns each pipeline's, and may be called while the job runs.
func (j *Job) Statuses() []Status {
	statuses := make([]Status, len(j.pipelines))
	for i, p := range j.pipelines {
		statuses[i] = Status{p.name, p.status()}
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
