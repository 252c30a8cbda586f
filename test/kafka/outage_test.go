//go:build unix

package kafka_test

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/test/internal/broker"
	"github.com/weirstream/weir/test/internal/cluster"
)

var outage = flag.Duration("outage", 0, "how long the broker stays away once Weir has noticed, such as 1m")

func TestWhileTheBrokerIsAwayPipelinesSaySoAndThenGoOn(t *testing.T) {
	t.Parallel()
	b := broker.Start(t)
	onNode, inRun := newJobOn(t, b, 2).countByMinute(idleTimeout), newJobOn(t, b, 2).countByMinute(idleTimeout)
	_, conn := onNode.deploy()
	p := inRun.run()
	minute := 0
	// Only one partition has rows, so that no timing can make any late.
	feed := func() {
		for _, j := range []*job{onNode, inRun} {
			j.Produce(j.in, 0, events(span(minute, minute+10)...)...)
		}
		minute += 10
	}
	check := func() {
		feed()
		onNode.wantOutput(counts(1, span(0, minute-1)...))
		inRun.wantOutput(counts(1, span(0, minute-1)...))
		onNode.awaitStatus(conn, cells{"status": "running", "error": ""})
	}
	check()
	for _, fault := range []struct{ begin, end func() }{{b.Pause, b.Resume}, {b.Kill, func() { b.Restart(t) }}} {
		said := len(p.Stderr.String())
		feed()
		fault.begin()
		wantText(t, onNode.awaitStatus(conn, cells{"status": "recovering"}).Text("error"), b.Address)
		p.Until(func() bool { return strings.Contains(p.Stderr.String()[said:], b.Address) })
		time.Sleep(*outage)
		fault.end()
		check()
	}
	inRun.finish(p, counts(1, span(0, minute-1)...), " 0 late")
}

func TestAnInterruptEndsARunThatWaitsForTheBroker(t *testing.T) {
	j := newJob(t, 1)
	hold := j.gate(j.sink).Hold(uncommitted)
	j.Produce(j.in, 0, ids(0, 20)...)
	p := j.run()
	hold.Await()
	if code := p.Signal(os.Interrupt).Code(); !slices.Contains([]int{1, interrupted}, code) {
		t.Errorf("it exited with %d", code)
	}
	hold.Drop()
	j.finish(j.run(), ids(0, 20))
}

func TestAWrongAddressOrTopicIsRefusedAtTheStart(t *testing.T) {
	t.Parallel()
	// Each spoils a job, and returns what its error must name.
	for name, spoil := range map[string]func(*job) string{
		"the source's address": func(j *job) string {
			j.source["bootstrap.servers"] = cluster.UnusedAddress(j.t)
			return j.source["bootstrap.servers"]
		},
		"the sink's address": func(j *job) string {
			j.sink["bootstrap.servers"] = cluster.UnusedAddress(j.t)
			return j.sink["bootstrap.servers"]
		},
		"the source's topic": func(j *job) string {
			j.source["topic"] = broker.Unique("missing")
			return j.source["topic"]
		},
		"a sink's topic that cannot be created": func(j *job) string {
			j.broker.NeedReal(j.t)
			j.sink["topic"] = "no spaces"
			return "no spaces"
		},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, 1)
			j.wantRefusal(spoil(j))
		})
	}
}

// wantRefusal checks that weir run and a cluster refuse the job with each part of a message, and returns all that they said.
func (j *job) wantRefusal(message ...string) string {
	j.t.Helper()
	p := j.run()
	c := cluster.Start(j.t, cluster.Options{Alone: true})
	conn := c.Connect(j.t)
	_, err := conn.Try(j.sql())
	if err == nil {
		j.t.Fatal("the cluster took the job")
	}
	wantText(j.t, err.Error(), message...)
	if left := conn.SQL("SHOW STREAMING TABLES"); len(left) > 0 {
		j.t.Errorf("it is left with %s", left)
	}
	return p.WantFailure(message...).Stderr.String() + err.Error() + c.Nodes[0].Process.Stderr.String()
}
