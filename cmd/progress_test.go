package cmd

import (
	"testing"
	"time"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/node"
)

func TestProgressGivesRateAndTimeLeft(t *testing.T) {
	running := node.Status{Phase: dataflow.Running, BytesRead: 20e6, BytesToRead: 100e6}
	running.In, running.Before.In = 5000, 1000
	failed := node.Status{Phase: dataflow.Failed, BytesRead: 20e6, BytesToRead: 900e6}
	for want, statuses := range map[string][]node.Status{
		"starting": {{}},
		" 20%  20 MB of 100 MB  10 MB/s  8s left  4,000 rows committed": {running},
		" 33%  40 MB of 120 MB  20 MB/s  4s left  4,000 rows committed": {running, failed},
	} {
		if got := progress(statuses, 2*time.Second); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAPipelineThatStopsBesideOthersIsNoticedOnce(t *testing.T) {
	failed := node.Status{Name: "a", Phase: dataflow.Failed, Reason: "a bad row\n  advice"}
	both, told := []node.Status{failed, {Name: "b"}}, map[string]dataflow.Phase{}
	if first, second := notices(both, told), notices(both, told); first != "a: failed: a bad row\n" || second != "" {
		t.Errorf("got %q and then %q", first, second)
	}
	if alone := notices(both[:1], map[string]dataflow.Phase{}); alone != "" {
		t.Errorf("the only pipeline's error ends the run, and needs no notice: %q", alone)
	}
}
