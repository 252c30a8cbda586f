package node

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/disk"
	"github.com/weirstream/weir/internal/fault"
)

// pipeline is a streaming table of a job.
type pipeline struct {
	name string
	dir  dataDir
	flow *dataflow.Pipeline
	// paused says that the script leaves it as it is.
	paused bool

	// These are set once it has stopped.
	rejected     []operator.Rejection
	rejectedFile string
}

// Status is a named pipeline's.
type Status struct {
	Name string
	dataflow.Status
}

func (p *pipeline) open(flow *dataflow.Plan, config dataflow.Config) (err error) {
	p.flow, err = dataflow.Open(flow, config)
	if changed, ok := errors.AsType[*dataflow.ChangedError](err); ok {
		return fmt.Errorf("%s: the query has changed since its state was saved in the data directory %s: %s\n"+
			"  Nothing was changed. Put the query back to go on from there, or start afresh with a new --data-dir and an empty sink", p.name, p.dir, changed.Reason)
	} else if errors.Is(err, checkpoint.ErrDamaged) {
		return fmt.Errorf("%s: %w\n  Nothing was changed. Restore %s from a backup, or start afresh with a new --data-dir and an empty sink",
			p.name, err, p.dir.of(p.name))
	} else if err != nil {
		return fmt.Errorf("%s: %w", p.name, err)
	}
	return nil
}

func (p *pipeline) status() dataflow.Status {
	s := p.flow.Status()
	if p.paused {
		s.Phase, s.DroppedSteps = dataflow.Paused, nil
	}
	return s
}

// run runs the pipeline, and then writes out the rows that it set aside.
func (p *pipeline) run(ctx context.Context, file func() (string, error)) error {
	if p.paused {
		return p.flow.Close()
	}
	err := p.flow.Run(ctx)
	if fault.IsPassing(err) {
		err = fmt.Errorf("%w\n  What was committed is safe. Once that is put right, run again", err)
	}
	if s := p.flow.Status(); s.Late+s.Bad > 0 {
		err = errors.Join(err, p.writeRejected(file))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", p.name, err)
	}
	return nil
}

func (p *pipeline) writeRejected(file func() (string, error)) (err error) {
	saved, err := dataflow.ReadSaved(p.dir.store(p.name), p.dir.committer(p.name))
	if err == nil {
		p.rejected, err = saved.Rejected()
	}
	if err != nil {
		return err
	}
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, r := range p.rejected {
		if err := encoder.Encode(r); err != nil {
			return err
		}
	}
	path, err := file()
	if err == nil {
		err = disk.Replace(path, lines.Bytes())
	}
	if err != nil {
		return fmt.Errorf("cannot write out the rejected rows: %w", err)
	}
	p.rejectedFile = path
	return nil
}

// temporaryRejectedFile is where rejected rows go when there is no data directory.
func temporaryRejectedFile() (string, error) {
	dir, err := os.MkdirTemp("", "weir-rejected-")
	return filepath.Join(dir, "rejected.json"), err
}
