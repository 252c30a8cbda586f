//go:build unix

package process_test

import (
	"context"
	"errors"
	"flag"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/node"
)

var writeStored = flag.Bool("stored.write", false, "write the fixture for a new format version below "+stored)

var errCrash = errors.New("crashed between a commit and its publication")

// The fixture is too small for a real process to be stopped in the middle of it, so
// the job runs in this one: once to an interrupt, and once more to a crash.
func TestWriteStoredVersion(t *testing.T) {
	if !*writeStored {
		t.Skip("this runs only with -stored.write")
	}
	w, dir := &workspace{t, "."}, storedVersion(checkpoint.Version)
	w.must(os.Mkdir(dir, 0o777)) // A fixture is never written again.
	w.must(os.CopyFS(dir, os.DirFS(stored+"/input")))
	t.Chdir(dir)

	var printed strings.Builder
	w.must(w.runPartly(&printed, 0.3, func(s connector.Sink) connector.Sink { return s }))
	if err := w.runPartly(&printed, 0.45, func(s connector.Sink) connector.Sink { return crashingSink{s} }); !errors.Is(err, errCrash) {
		t.Fatalf("the job ended with %v", err)
	}
	w.write("printed.json", printed.String())
	w.remove("job.sql", "orders", "refunds.json")
}

// runPartly reads a share of what is left of each file, as one epoch.
func (w *workspace) runPartly(printed *strings.Builder, share float64, wrap func(connector.Sink) connector.Sink) error {
	var reading sync.WaitGroup
	var stall func(n *dataflow.Node)
	stall = func(n *dataflow.Node) {
		if n.Source != nil {
			n.Source.Connector = stallingSource{n.Source.Connector, share, &reading}
		}
		for _, input := range n.Inputs {
			stall(input)
		}
	}
	job, err := node.OpenJob(&syntax.Script{Name: "job.sql", Text: w.read("job.sql")}, node.JobConfig{
		DataDir: "state", StateBytes: 1 << 30, Stdout: printed,
		Adjust: func(plan *dataflow.Plan, config *dataflow.Config) {
			config.Threads, config.ChunkBytes = 2, 1
			plan.Interval, plan.Drift, plan.Sink = time.Hour, time.Hour.Microseconds(), wrap(plan.Sink)
			stall(plan.Root)
		},
	})
	w.must(err)
	ctx, interrupt := context.WithCancel(w.Context())
	go func() { reading.Wait(); interrupt() }()
	return errors.Join(job.Run(ctx), job.Close())
}

type crashingSink struct{ connector.Sink }

func (crashingSink) Publish(context.Context, [][]byte) error { return errCrash }

type stallingSource struct {
	connector.Source
	share   float64
	reading *sync.WaitGroup
}

func (s stallingSource) Resume(name string, position []byte) (connector.Split, error) {
	split, err := s.Source.Resume(name, position)
	if err != nil {
		return nil, err
	}
	s.reading.Add(1)
	return stallingSplit{split, int64(float64(split.Remaining()) * (1 - s.share)), sync.OnceFunc(s.reading.Done)}, nil
}

type stallingSplit struct {
	connector.Split
	unread  int64
	stalled func()
}

func (s stallingSplit) Read(buf []byte, limit int, wake func()) (connector.Chunk, error) {
	if s.Remaining() > s.unread {
		return s.Split.Read(buf, limit, wake)
	}
	s.stalled()
	return connector.Chunk{}, nil
}
