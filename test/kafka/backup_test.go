//go:build unix

package kafka_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/weirstream/weir/test/internal/cluster"
)

func TestARestoredPipelineRepeatsOnlyWhatCameAfterItsBackup(t *testing.T) {
	j := newJob(t, 1)
	gate := j.gate(j.sink)
	j.Produce(j.in, 0, ids(0, 20)...)
	node, conn := j.deploy()
	j.wantOutput(ids(0, 20))

	// The backup has an epoch that has committed and is not yet published.
	hold := gate.Hold(uncommitted)
	j.produceAtOnce(ids(20, 40))
	hold.Await()
	var file bytes.Buffer
	cluster.Must(t, conn.Backup(t.Context(), &file))
	hold.Release()
	j.Produce(j.in, 0, ids(40, 50)...)
	j.wantOutput(ids(0, 50))
	node.Kill()

	restore := func() *cluster.Cluster {
		c := cluster.Start(t, cluster.Options{Alone: true})
		_, err := c.Connect(t).Restore(t.Context(), bytes.NewReader(file.Bytes()))
		cluster.Must(t, err)
		return c
	}
	c := restore()
	j.Produce(j.in, 0, ids(50, 60)...)
	j.wantOutput(slices.Concat(ids(0, 60), ids(40, 50)))
	c.Stop()

	// Where the topic is gone with its markers, that epoch is published too.
	j.DeleteTopic(j.out)
	j.CreateTopic(j.out, sinkPartitions)
	restore()
	j.wantOutput(ids(20, 60))
}
