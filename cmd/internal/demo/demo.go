// Package demo is weir demo: a cluster of real processes in a temporary directory, its
// traffic, and what a person is told of both. It uses the cluster only as any client can.
// Flags and signals are package cmd's.
package demo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/weirstream/weir/router/client"
)

// UsualAddress is where the client commands look for a server.
const UsualAddress = "127.0.0.1:7070"

// usualDashboard is where a server has its dashboard.
const usualDashboard = "127.0.0.1:7071"

// patience lets a user kill every node, and take some time to start another.
const patience = 30 * time.Minute

//go:embed demo.sql
var script string

// Config is what a demo runs on.
type Config struct {
	// Listen is the router's address. With none it is UsualAddress or, if that is taken, a free port.
	Listen string
	// Rate is the number of impressions in a second.
	Rate              int
	Results, Progress io.Writer
	// Remind says to repeat the hints, which the results scroll away.
	Remind bool
}

// Run runs a demo until ctx ends, which is no failure, and then removes all trace of it.
func Run(ctx context.Context, config Config) (err error) {
	if config.Rate < 1 || config.Rate > maxRate {
		return fmt.Errorf("%d cannot be the --rate: give from 1 to %d impressions a second", config.Rate, maxRate)
	}
	c, err := newCluster()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.stop()) }()
	if err := present(ctx, c, config); ctx.Err() == nil {
		return err
	}
	return nil
}

// present starts the cluster and shows it at work, until ctx ends or something fails.
func present(ctx context.Context, c *cluster, config Config) error {
	out := narrator{config.Progress}
	out.say("Starting etcd, three nodes and a router in %s", c.dir)
	if err := c.start(ctx, config.Listen); err != nil {
		return err
	}
	server, err := client.Dial(c.address, client.Options{ThroughServer: true, Patience: patience})
	if err != nil {
		return err
	}
	defer func() { _ = server.Close() }() // The cluster is about to go.
	if err := server.Run(ctx, script); err != nil {
		return err
	}
	out.say("The router is at %s. Sending it %d ad impressions a second, and their clicks.", c.address, config.Rate)
	out.say("The dashboard is at http://%s/", c.router.http)
	out.say("Four pipelines read them. Each line below is a pipeline, a window (UTC), and one of its new rows.")

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	// Nothing waits for these: one may be stuck in a write to a pager, and the process is about to end.
	go func() { fail(sendTraffic(ctx, server, config.Rate)) }()
	go func() { fail(showResults(ctx, server, config.Results, out)) }()
	go (&reporter{narrator: out, cluster: c, server: server, remind: config.Remind}).run(ctx)
	for _, node := range c.nodes {
		go reportExit(ctx, node, out)
	}
	select {
	case <-c.router.exited:
		return fmt.Errorf("the demo cannot go on without its router, which has ended (%s)", c.router.cmd.ProcessState)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// narrator prints progress.
type narrator struct{ to io.Writer }

func (n narrator) say(format string, args ...any) {
	_, _ = fmt.Fprintf(n.to, format+"\n", args...) // The results matter even if nobody reads this.
}
