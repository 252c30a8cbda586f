package flowengine

import "fmt"

// Option sets something for a whole flow.
type Option func(*options)

type options struct {
	workers, concurrency, queueSize, batchSize, maxTurns int
	handler                                              Handler
}

var defaults = options{workers: 100, concurrency: 16, queueSize: 1024, batchSize: 1024, maxTurns: 10_000}

// Workers sets how many of the flow's functions may be running at once. The default is 100.
func Workers(n int) Option { return func(o *options) { o.workers = n } }

// Concurrency sets how many batches each step works on at once. The default is 16.
func Concurrency(batches int) Option { return func(o *options) { o.concurrency = batches } }

// QueueSize sets how many offered batches may be in the flow before offers wait. One
// session may have half of them, and no more than there are workers. The default is 1,024.
func QueueSize(batches int) Option { return func(o *options) { o.queueSize = batches } }

// BatchSize sets the most records in a batch. The records of a batch go through a step one
// after another, so slow functions want small batches. The default is 1,024.
func BatchSize(records int) Option { return func(o *options) { o.batchSize = records } }

// MaxTurns sets how often a loop may send one record back. The default is 10,000.
func MaxTurns(n int) Option { return func(o *options) { o.maxTurns = n } }

// OnError sets the handler of the steps that have none. The default is to fail the session.
func OnError(h Handler) Option { return func(o *options) { o.handler = h } }

func newOptions(given []Option) (options, error) {
	o := defaults
	for _, set := range given {
		set(&o)
	}
	names := []string{"Workers", "Concurrency", "QueueSize", "BatchSize", "MaxTurns"}
	for i, n := range []int{o.workers, o.concurrency, o.queueSize, o.batchSize, o.maxTurns} {
		if n < 1 {
			return o, fmt.Errorf("its %s is %d: give at least 1", names[i], n)
		}
	}
	return o, nil
}
