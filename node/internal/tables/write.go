package tables

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/node/internal/tablelog"
	"github.com/weirstream/weir/partition"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

const (
	// maxWaiting is how many writes to one table may wait for a batch, before they wait to wait.
	maxWaiting = 4096
	// batchBytes is the size at which a batch takes no more writes.
	batchBytes = 4 << 20
	// commitLimit is how long an owner waits for the leader, while the writes behind it wait too.
	commitLimit = 10 * time.Second
)

// write is a request that waits for its batch.
type write struct {
	*peerv1.WriteRequest
	task    stored.Task
	changed int64
	err     error
	done    chan struct{}
}

// Write implements peerv1.TableServiceServer.
func (h *Host) Write(ctx context.Context, request *peerv1.WriteRequest) (*peerv1.WriteResponse, error) {
	changed, err := h.write(ctx, request, nil)
	fault, err := faultOf(err)
	return &peerv1.WriteResponse{Changed: changed, Fault: fault}, err
}

// write returns once a request is durable. Those that come during one commit all share the next.
func (h *Host) write(ctx context.Context, request *peerv1.WriteRequest, task stored.Task) (changed int64, err error) {
	r, err := h.enter(request.Table)
	if err != nil {
		return 0, err
	}
	defer r.leave()
	if task == nil {
		if task, err = r.task(ctx, request.Recipe); err != nil {
			return 0, err
		}
	}
	w := &write{WriteRequest: request, task: task, done: make(chan struct{})}
	select {
	case r.writes <- w:
	case <-r.ctx.Done():
		return 0, refusal("node %s is stopping", h.Name)
	}
	select {
	case <-w.done:
		return w.changed, w.err
	case <-r.ctx.Done():
		return 0, status.Errorf(codes.Unavailable, "node %s is stopping", h.Name)
	}
}

func (r *replica) serveWrites() {
	var next *write
	for {
		if next == nil {
			select {
			case next = <-r.writes:
			case <-r.ctx.Done():
				return
			}
		}
		next = r.serveBatch(next)
	}
}

// serveBatch makes a write, and those that are waiting. It may return one that has to wait for the next.
func (r *replica) serveBatch(first *write) (left *write) {
	r.writing.Lock()
	b := r.newBatch()
	group := []*write{first}
	b.add(first)
	for more := !first.large(); more && b.bytes < batchBytes; {
		select {
		case w := <-r.writes:
			if more = !w.large(); more {
				group = append(group, w)
				b.add(w)
			} else {
				left = w
			}
		default:
			more = false
		}
	}
	wrote := len(b.Receipts) > 0
	var err error
	if wrote {
		err = r.commit(b)
	}
	// A commit proves that the rows were current. With none, that takes the lease.
	if r.writing.Unlock(); !wrote {
		err = r.end(r.ctx, b.read)
	}
	for _, w := range group {
		if err != nil && (w.err != nil || w.changed == 0 || w.Check) {
			w.changed, w.err = 0, refusal("%s", status.Convert(err).Message())
		} else if err != nil {
			w.changed, w.err = 0, err
		}
		close(w.done)
	}
	return left
}

// commit makes a batch durable, and only then shows it. An error that is no refusal leaves it in doubt.
func (r *replica) commit(b *batch) error {
	request := b.Batch
	for _, c := range b.parts {
		p := c.Part
		if len(p.Changes) > checkpoint.InlineBytes {
			object, err := r.log.Upload(p.After, p.Changes)
			if err != nil {
				return refusal("node %s cannot write to the store: %v", r.host.Name, err)
			}
			p.Changes, p.Uploaded = nil, &object
		}
		request.Parts = append(request.Parts, p)
	}
	ctx, cancel := context.WithTimeout(r.ctx, commitLimit)
	defer cancel()
	verdict, err := r.host.offer(ctx, r.id, &request)
	r.attempt = max(r.attempt, verdict.Attempt)
	switch {
	case status.Code(err) == codes.FailedPrecondition:
		return err
	case err != nil:
		r.doubt(b.read.layout)
		return status.Errorf(codes.Unavailable, "cannot commit: %s", status.Convert(err).Message())
	case verdict.Stale:
		r.doubt(b.read.layout)
		_, err = r.host.Mirror.Refresh(ctx)
		return refusal("%v", errors.Join(errors.New("the table's map or leader has just changed"), err))
	case verdict.Epoch == 0:
		return refusal("the table's global indexes are behind, or a write has been given up")
	}
	r.show(b, verdict.Epoch)
	for _, c := range b.parts {
		freeChunk(c.Changes)
	}
	return nil
}

// doubt has all parts catch up before they are next written. The caller holds r.writing.
func (r *replica) doubt(l *layout) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range l.parts {
		if p.role == owner {
			p.doubt()
		}
	}
	r.news.Raise()
}

// show puts a committed batch on the disk. A part for which that fails is loaded again.
func (r *replica) show(b *batch, epoch uint64) {
	var small tablelog.Changes
	var err error
	a := r.newApplier(b.read.locals)
	for _, c := range b.parts {
		if len(c.Changes) < ingestBytes {
			small = append(small, c.Changes...)
		} else {
			err = errors.Join(err, a.Apply(partition.Span{}, c.Changes))
		}
	}
	if err = errors.Join(err, a.Apply(partition.Span{}, small)); err != nil {
		r.note(err)
		defer r.news.Raise()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range b.parts {
		switch p := c.part; {
		case err != nil:
			p.withdraw()
		case len(c.Changes) > 0:
			copies := p.copies()
			for _, s := range copies {
				s.Epoch = epoch
			}
			p.restock(copies)
		}
	}
	r.unsaved = true
}
