package dataflow

import (
	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition"
)

// duty is an order that takes a while.
type duty struct {
	order
	cut *cut
}

// listen follows the coordinator's orders until it hangs up.
func (x *execution) listen(duties chan<- duty) {
	for epoch := x.share.Epoch; ; {
		o, err := x.link.receive()
		if err != nil {
			return
		}
		x.scheduler.obey(o)
		x.memory.setStalled(o.Paused)
		d := duty{order: o}
		if o.Barrier {
			// The cut is made here, so that it comes before any later watermark.
			d, err = x.cut(epoch, o)
			epoch++
		}
		if err == nil && o.isDuty() {
			_ = send(x.ctx, duties, d) // After a failure there is only the hanging up to wait for.
		}
	}
}

func (x *execution) cut(epoch uint64, o order) (d duty, err error) {
	x.reviewMemory()
	d.cut, err = x.scheduler.cut(x.ctx, epoch, &Barrier{Last: o.Last, Drained: o.Drained, Questions: o.Questions})
	return d, err
}

// reviewMemory stops or resumes this worker's reading, as the budget says.
func (x *execution) reviewMemory() (full string, hopeless bool) {
	full, hopeless = x.memory.review()
	x.scheduler.setFull(full != "")
	return full, hopeless
}

func (x *execution) carryOut(duties <-chan duty) error {
	var receipts [][]byte
	for {
		d, err := receive(x.ctx, duties)
		if err != nil {
			return err
		}
		answer := notice{Done: d.cut == nil}
		switch {
		case d.cut != nil:
			answer.Report, receipts, err = x.gather(d)
		case d.Leave:
			x.leaveState(d.Epoch)
		default:
			receipts, err = nil, sinkError(x.plan.Sink.Publish(x.ctx, receipts))
		}
		if err != nil {
			return err
		}
		if err := x.link.send(answer); err != nil {
			return err
		}
	}
}

// gather waits for every thread to pass the barrier, and makes their output and changes
// ready to commit. The threads meanwhile go on with the next epoch.
func (x *execution) gather(d duty) (r *report, receipts [][]byte, err error) {
	c := d.cut
	r = &report{
		Positions: c.positions, Watermark: c.watermark, Latest: c.latest, LagBytes: c.remaining,
		Watermarks: map[uint64]int64{}, Sizes: map[partition.ID]int64{}, Rows: map[partition.ID]int64{},
		Steps: stepTallies{}, Threads: x.config.Threads,
	}
	var staged []connector.Staged
	for range cap(x.reports) {
		t, err := receive(x.ctx, x.reports)
		if err != nil {
			return nil, nil, err
		}
		r.add(t.Counts)
		r.Sections, r.Rejected = append(r.Sections, t.delta...), append(r.Rejected, t.rejected...)
		r.Tallies, r.Flow = append(r.Tallies, t.tallies...), r.Flow.And(t.flow, c.barrier.Questions)
		if t.operator != 0 {
			r.Watermarks[t.operator] = t.watermark
		}
		for _, p := range t.sizes {
			r.Sizes[p.id] += p.bytes
			r.Rows[p.id] += p.rows
		}
		for _, step := range t.steps {
			r.Steps.add(step)
		}
		if t.staged != nil {
			staged = append(staged, t.staged)
		}
	}
	r.Rejected = r.Rejected[max(len(r.Rejected)-MaxRejected, 0):]
	r.Tallies = mergeTallies(r.Tallies)
	r.Full, r.Hopeless = x.reviewMemory()

	for _, finish := range staged {
		receipt, err := finish()
		if err != nil {
			return nil, nil, sinkError(err)
		} else if receipt != nil {
			receipts = append(receipts, receipt)
		}
	}
	// The last epoch has committed, so its buffer is free. An epoch with no output lets it go.
	saved := saveReceipts(x.receipts, x.share.Run.Worker, receipts)
	if x.receipts = saved.Records; len(receipts) == 0 {
		x.receipts = nil
	}
	r.Sections, r.Receipts = append(r.Sections, saved), int64(len(saved.Records))
	if x.uploader != nil && checkpoint.Bytes(r.Sections) > checkpoint.InlineBytes {
		object, err := x.uploader.Write(r.Sections)
		if err != nil {
			return nil, nil, storeError(err)
		}
		r.Uploaded, r.Sections = []checkpoint.Object{object}, nil
	}
	return r, receipts, nil
}
