package node

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/node/internal/worker"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("weir_"+name, help, labels, nil)
}

// A node tells of itself and its workers, and the leader also of each node, and of each pipeline as a whole.
var (
	leading      = describe("leader", "1 if this node is the leader.")
	stateUsed    = describe("node_state_bytes", "The memory that state takes on this node.")
	stateBudget  = describe("node_state_budget_bytes", "The most that state may take on this node.")
	bytesRead    = describe("pipeline_read_bytes_total", "Input that this node has read.", "pipeline")
	blocked      = describe("pipeline_backpressure_seconds_total", "The time for which this node's threads have waited to pass rows on.", "pipeline")
	peerMessages = describe("peer_messages_total", "Messages that pipelines have sent from this node to others.", "kind")
	peerBytes    = describe("peer_bytes_total", "Their size.", "kind")

	nodeStatus  = describe("node_status", "1 for the status that SHOW NODES gives a node.", "node", "status")
	phase       = describe("pipeline_status", "1 for the status that the pipeline has.", "pipeline", "status")
	waiting     = describe("pipeline_waiting", "1 if it is recovering, or paused without having been told to.", "pipeline")
	restarts    = describe("pipeline_restarts_total", "Times that it has started again from a checkpoint.", "pipeline")
	rowsIn      = describe("pipeline_rows_in_total", "Rows read, late and bad ones too.", "pipeline")
	rowsOut     = describe("pipeline_rows_out_total", "Rows written to the sink.", "pipeline")
	rowsLate    = describe("pipeline_late_rows_total", "Rows set aside as late.", "pipeline")
	rowsBad     = describe("pipeline_bad_rows_total", "Rows set aside as bad.", "pipeline")
	rowsSkipped = describe("pipeline_skipped_rows_total", "Tombstones and empty messages.", "pipeline")
	lagRows     = describe("pipeline_lag_rows", "Offsets of Kafka topics that come after the last checkpoint.", "pipeline")
	lag         = describe("pipeline_lag_bytes", "About how much input is waiting.", "pipeline")
	watermark   = describe("pipeline_watermark_seconds", "The watermark, since 1970.", "pipeline")
	stateBytes  = describe("pipeline_state_bytes", "The memory that its state takes, on all nodes.", "pipeline")
	checkpoints = describe("pipeline_checkpoint_seconds", "The time from a barrier to its commit.", "pipeline")
)

// collector reads the node's metrics when they are asked for, so none outlives its pipeline.
type collector struct{ *node }

// Describe names nothing, since which series there are depends on the catalog.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(to chan<- prometheus.Metric) {
	out, leader := metrics(to), c.leader.Load()
	used, limit := c.site.Budget.Use()
	out.flag(leading, leader != nil)
	out.gauge(stateUsed, float64(used))
	out.gauge(stateBudget, float64(limit))
	for kind, sent := range map[string]*worker.Sent{"control": &c.workers.Traffic.Control, "exchange": &c.workers.Traffic.Exchange} {
		out.counter(peerMessages, float64(sent.Messages.Load()), kind)
		out.counter(peerBytes, float64(sent.Bytes.Load()), kind)
	}
	v := c.site.Mirror.View()
	if leader != nil {
		for _, n := range leader.Nodes(v) {
			out.gauge(nodeStatus, 1, n.Name, n.Status)
		}
	}
	for name, d := range v.Definitions {
		if meter, ok := c.workers.Meter(d.ID); ok {
			out.counter(bytesRead, float64(meter.BytesRead.Load()), name)
			out.counter(blocked, time.Duration(meter.Blocked.Load()).Seconds(), name)
		}
		if leader != nil && d.Streaming {
			out.pipeline(name, leader.StatusOf(d))
		}
	}
}

type metrics chan<- prometheus.Metric

func (out metrics) pipeline(name string, s dataflow.Status) {
	for _, p := range []dataflow.Phase{dataflow.Recovering, dataflow.Running, dataflow.Paused, dataflow.Failed, dataflow.Finished} {
		out.flag(phase, s.Phase == p, name, string(p))
	}
	out.flag(waiting, s.Phase == dataflow.Recovering || s.Phase == dataflow.Paused && s.Reason != "", name)
	for desc, count := range map[*prometheus.Desc]int64{restarts: int64(s.Restarts), rowsIn: s.In, rowsOut: s.Out, rowsLate: s.Late, rowsBad: s.Bad, rowsSkipped: s.Skipped} {
		out.counter(desc, float64(count), name)
	}
	out.gauge(lagRows, float64(s.LagRows), name)
	out.gauge(lag, float64(s.LagBytes), name)
	out.gauge(stateBytes, float64(s.StateBytes), name)
	if s.Watermark != operator.NoWatermark {
		out.gauge(watermark, float64(s.Watermark)/1e6, name)
	}
	out <- prometheus.MustNewConstSummary(checkpoints, s.Checkpoints, s.CheckpointTime.Seconds(), nil, name)
}

func (out metrics) counter(desc *prometheus.Desc, value float64, labels ...string) {
	out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, value, labels...)
}

func (out metrics) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func (out metrics) flag(desc *prometheus.Desc, set bool, labels ...string) {
	if set {
		out.gauge(desc, 1, labels...)
	} else {
		out.gauge(desc, 0, labels...)
	}
}
