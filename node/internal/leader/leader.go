// Package leader owns what only a cluster's leader does: it changes the catalog, decides
// the maps, coordinates pipelines, commits epochs and deletes what has been dropped. It
// keeps nothing that its successor cannot read from etcd and the store.
package leader

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/node/internal/gossip"
	"github.com/weirstream/weir/node/internal/site"
	"github.com/weirstream/weir/node/internal/tables"
	"github.com/weirstream/weir/node/internal/worker"
	"github.com/weirstream/weir/partition/registry"
)

// handOverLimit is how long a leader that resigns waits for its pipelines. One that takes longer is restarted.
const handOverLimit = 10 * time.Second

// Config is what a leader works with.
type Config struct {
	*site.Site
	Workers *worker.Workers
	Tables  *tables.Client
	News    func(registry.Node) gossip.News
	// Reserved is as in statement.Rules.
	Reserved map[string]string
	// Scratch is a directory for the checkpoints of SELECTs.
	Scratch string
	// Compact says whether to discard etcd's old history.
	Compact bool
}

// Leader is one term of a node as leader.
type Leader struct {
	Config
	term *registry.Term
	// ctx ends with the term, and staying when the leader begins to hand over.
	ctx, staying context.Context
	leave        context.CancelFunc

	// defining is held to change the catalog, and shared to rely on its staying as it is.
	defining  sync.RWMutex
	pipelines site.Held[*pipeline]
	logs      site.Held[*log]
	tables    site.Held[*table]
	// dropped asks for a sweep.
	dropped wait.Signal
	// running is the revision of the catalog whose pipelines and logs have been started.
	running atomic.Int64
	// setting is held to change the settings.
	setting sync.Mutex
	guard   guard
	marks   marks

	// Store is the site's, with its deletions subject to hold.
	Store store.Tree
	hold  store.Hold
	// copying has a value during a backup or a restore.
	copying   chan struct{}
	restoring atomic.Bool
	// sweeping is held to sweep, and to keep that from happening.
	sweeping sync.Mutex
}

// New returns the leader of a term that lasts until ctx ends. The caller must Run it.
func New(ctx context.Context, config Config, term *registry.Term) *Leader {
	l := &Leader{Config: config, term: term, ctx: ctx, dropped: wait.NewSignal(), copying: make(chan struct{}, 1)}
	l.Store = l.hold.Over(config.Store)
	l.staying, l.leave = context.WithCancel(ctx)
	l.running.Store(-1)
	l.guard.remember(l.Mirror.View())
	return l
}

// Run keeps a task going for each pipeline, log and stored table in the catalog, until the term ends.
func (l *Leader) Run() {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	tasks.Go(l.sweepNowAndThen)
	tasks.Go(l.finishApplying)
	tasks.Go(l.keepMarking)
	if l.Compact {
		tasks.Go(func() { l.term.Compact(l.ctx) })
	}
	for {
		v, err := l.Mirror.Until(l.ctx, func(v *registry.View) bool { return v.Catalog != l.running.Load() })
		if err != nil {
			return
		}
		// What was dropped stops first, since its successor may write to the same place.
		l.stopDropped()
		for _, d := range v.InOrder() {
			if d.Log != nil {
				l.logs.Get(d.Log.ID, func() *log { return l.startLog(&tasks, d) })
			}
			if d.Rows != "" {
				l.tables.Get(d.Rows, func() *table { return l.startTable(&tasks, d) })
			}
			if d.Streaming {
				l.pipelines.Get(d.ID, func() *pipeline { return l.startPipeline(&tasks, d) })
			}
		}
		l.running.Store(v.Catalog)
	}
}

func (l *Leader) stopDropped() {
	for _, p := range l.pipelines.Tidy(l.Mirror) {
		p.stop()
	}
	for _, log := range l.logs.Tidy(l.Mirror) {
		log.stop()
	}
	for _, t := range l.tables.Tidy(l.Mirror) {
		t.stop()
	}
	l.dropped.Raise()
}

// spawn runs a task until the term ends or stop is called, which waits for it.
func (l *Leader) spawn(tasks *sync.WaitGroup, task func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(l.ctx)
	done := make(chan struct{})
	tasks.Go(func() {
		defer close(done)
		task(ctx)
	})
	return func() { cancel(); <-done }
}

// HandOver stops the pipelines, so that the next leader finds their state warm. Logs
// are still committed meanwhile, since pipelines publish to them.
func (l *Leader) HandOver() {
	l.leave()
	ctx, cancel := context.WithTimeout(l.ctx, handOverLimit)
	defer cancel()
	for _, p := range l.pipelines.All() {
		select {
		case <-p.ended:
		case <-ctx.Done():
		}
	}
	// The term may end before the next mark is due. A store that is away cannot be called off, and is not waited for.
	marked := make(chan struct{})
	go func() {
		defer close(marked)
		_ = l.mark() // The last one then stands.
	}()
	select {
	case <-marked:
	case <-time.After(markPace):
	}
}
