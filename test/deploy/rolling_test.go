//go:build unix

package deploy_test

import (
	"flag"
	"slices"
	"syscall"
)

var rolling = flag.Bool("deploy.rolling", false, "restart each of the chart's pods in turn, which takes a minute")

// roll restarts pods one at a time, as a StatefulSet does, and submits for the nth time and on.
func (c *container) roll(n int, etcd, nodes []*container) {
	for _, pod := range slices.Concat(etcd, nodes) {
		pod.process.Signal(syscall.SIGTERM)
		for stopping := true; stopping; n++ {
			stopping = pod.running()
			c.submitOrders(n)
		}
		awaitReady(pod.start())
		c.awaitOwners(nodes...)
	}
	if restarts := c.column("restarts", "SHOW STREAMING TABLES"); restarts[0] != "0" {
		c.t.Errorf("the pipeline restarted %s times", restarts[0])
	}
}
