//go:build unix

package cluster_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/checkpoint/checkpointtest"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/partition"
	"github.com/weirstream/weir/test/internal/cluster"
)

// Thirty-two nodes upload eight partitions each, in one epoch.
func TestS3IsAskedOnceForEachObjectThatIsNeeded(t *testing.T) {
	for _, variable := range cluster.BucketEnv {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	var bucket cluster.Bucket
	s3, err := store.OpenTree(bucket.NewDoor(t).Location)
	cluster.Must(t, err)
	log, err := checkpoint.Open(s3, &checkpointtest.Memory{})
	cluster.Must(t, err)
	defer log.Close()
	cluster.Must(t, log.Begin(partition.DefaultCount))

	const nodes = 32
	var changes checkpoint.Changes
	changes.Add(checkpoint.Record{Op: checkpoint.Put, Key: []byte("k"), Route: 1, Value: make([]byte, 20<<10)}, nil)
	delta := checkpoint.Delta{Epoch: 1}
	for node := range partition.ID(nodes) {
		var sections []checkpoint.Section
		for id := node; id < partition.DefaultCount; id += nodes {
			sections = append(sections, checkpoint.Section{Operator: 1, Partition: id, Records: changes.Bytes})
		}
		object, err := checkpoint.NewWriter(s3, log.Last().Incarnation, 1).Write(sections)
		cluster.Must(t, err)
		delta.Uploaded = append(delta.Uploaded, object)
	}
	if needed := checkpoint.Holding(delta.Uploaded, []partition.ID{5, 37, 200}); len(needed) != 2 || needed[0] != delta.Uploaded[5] || needed[1] != delta.Uploaded[8] {
		t.Errorf("a follower of two nodes' partitions would open %v", needed)
	}

	live := checkpoint.Size(delta.Uploaded)
	cluster.Must(t, log.Append(delta, live))
	cluster.Must(t, log.Settle(live))
	if gets, merged := bucket.Requests()[cluster.Request{Verb: http.MethodGet, Folder: "cluster"}], log.Last().Manifest; gets != nodes || len(merged) != 1 || !merged[0].MayHold(200) {
		t.Errorf("a merge of %d objects took %d GETs, and left %v", nodes, gets, merged)
	}
}
