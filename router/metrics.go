package router

import (
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/weirstream/weir/partition/registry"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// metrics are labelled only with the names of tables that exist.
type metrics struct {
	acknowledged, refused, stored *prometheus.CounterVec
	pushedBack                    prometheus.Counter
	seconds                       prometheus.Histogram
	// tables are those of the last view. Only Run uses it.
	tables map[string]registry.Definition
}

func newMetrics(r prometheus.Registerer) metrics {
	with := promauto.With(r)
	byTable := func(name, help string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"table"})
	}
	return metrics{
		acknowledged: byTable("weir_submitted_rows_total", "Rows that this server has routed and acknowledged."),
		refused:      byTable("weir_refused_rows_total", "Submitted lines that did not fit their table."),
		stored:       byTable("weir_stored_rows_total", "Rows that this node has added to the partitions that it owns."),
		pushedBack:   with.NewCounter(prometheus.CounterOpts{Name: "weir_submit_pushbacks_total", Help: "Submits refused because too many rows were on their way."}),
		seconds: with.NewHistogram(prometheus.HistogramOpts{
			Name: "weir_submit_seconds", Help: "The time from a submit until its rows were durable.", Buckets: prometheus.ExponentialBuckets(0.001, 2, 15),
		}),
	}
}

func label(table string) string { return strings.ToLower(table) }

func (m *metrics) submitted(table string, r *weirv1.SubmitResponse, took time.Duration) {
	m.acknowledged.WithLabelValues(label(table)).Add(float64(r.Stored))
	m.refused.WithLabelValues(label(table)).Add(float64(len(r.Refused)))
	m.seconds.Observe(took.Seconds())
}

// keep drops the series of tables that have been dropped.
func (m *metrics) keep(v *registry.View) {
	for name := range m.tables {
		if _, ok := v.Definitions[name]; !ok {
			for _, vector := range []*prometheus.CounterVec{m.acknowledged, m.refused, m.stored} {
				vector.DeleteLabelValues(name)
			}
		}
	}
	m.tables = v.Definitions
}
