//go:build unix

package cluster_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	reflectionv1 "google.golang.org/grpc/reflection/grpc_reflection_v1"

	"github.com/weirstream/weir/test/internal/cluster"
)

func testMetrics(t *testing.T, c *cluster.Cluster) {
	conn := c.Connect(t)
	conn.SQL(`CREATE TABLE measured (k INT, ts TIMESTAMP, WATERMARK FOR ts) WITH ('connector' = 'grpc', 'key' = 'k', 'partitions' = '3', 'timestamp.unit' = 's');
		CREATE STREAMING TABLE measure WITH ('connector' = 'grpc') AS SELECT k, COUNT(*) n FROM measured GROUP BY TUMBLE('10 s'), k`)
	conn.Submit("measured", numbered(`{"k":%d,"ts":1}`, 0, 60)...)
	conn.Submit("measured", numbered(`{"k":%d,"ts":15}`, 0, 60)...)
	conn.Read("measure", 60)
	_, err := conn.RPC.Submit(t.Context(), request("MEASURED", "", 0, `{"k":0,"ts":2}`, "oops"))
	cluster.Must(t, err)
	if _, err := conn.RPC.Submit(t.Context(), request("unmeasured", "", 0, "{}")); err == nil {
		t.Error("a table that does not exist took a row")
	}
	conn.Await("measure", hasRead(121))

	total := map[string]float64{}
	for _, s := range c.Servers() {
		for series, value := range s.Metrics(t) {
			total[series] += value
			if family, _, _ := strings.Cut(series, "_"); family != "weir" && family != "go" && family != "process" || strings.Contains(series, "unmeasured") {
				t.Errorf("%s has the series %s", s.Name, series)
			}
		}
	}
	const table, pipeline = `{table="measured"}`, `{pipeline="measure"}`
	for series, want := range map[string]float64{
		"weir_leader": 1, `weir_pipeline_status{pipeline="measure",status="running"}`: 1,
		"weir_submitted_rows_total" + table: 121, "weir_stored_rows_total" + table: 121, "weir_refused_rows_total" + table: 1,
		"weir_pipeline_rows_in_total" + pipeline: 121, "weir_pipeline_rows_out_total" + pipeline: 60, "weir_pipeline_late_rows_total" + pipeline: 1,
		"weir_pipeline_watermark_seconds" + pipeline: 15, "weir_pipeline_lag_bytes" + pipeline: 0, "weir_pipeline_restarts_total" + pipeline: 0,
	} {
		if got, ok := total[series]; !ok || got != want {
			t.Errorf("%s is %v (%t), want %v", series, got, ok, want)
		}
	}
	for _, series := range []string{"weir_pipeline_state_bytes" + pipeline, "weir_pipeline_checkpoint_seconds_sum" + pipeline, "weir_submit_seconds_sum", "weir_node_state_bytes"} {
		if total[series] <= 0 {
			t.Errorf("%s is %v", series, total[series])
		}
	}
	if _, ok := total["weir_pipeline_backpressure_seconds_total"+pipeline]; !ok {
		t.Error("nothing tells of back-pressure")
	}
}

func testHealth(t *testing.T, c *cluster.Cluster) {
	for _, s := range c.Servers() {
		awaitCode(t, s, "/healthz", http.StatusOK)
		awaitCode(t, s, "/readyz", http.StatusOK)
		conn := s.Connect(t).GRPC
		for _, service := range []string{"", "weir.v1.WeirService"} {
			health, err := healthv1.NewHealthClient(conn).Check(t.Context(), &healthv1.HealthCheckRequest{Service: service})
			wantEqual(t, "the health of "+s.Name, []any{health.GetStatus(), err}, []any{"SERVING", nil})
		}
		stream, err := reflectionv1.NewServerReflectionClient(conn).ServerReflectionInfo(t.Context())
		cluster.Must(t, err)
		cluster.Must(t, stream.Send(&reflectionv1.ServerReflectionRequest{MessageRequest: &reflectionv1.ServerReflectionRequest_ListServices{}}))
		services, err := stream.Recv()
		cluster.Must(t, err)
		wantText(t, services.String(), "weir.v1.WeirService", "grpc.health.v1.Health")
	}
}

func awaitCode(t *testing.T, s *cluster.Server, path string, want int) (body string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		var code int
		if code, body = s.Get(t, path); code != want {
			return fmt.Errorf("%s of %s is %d, want %d: %s", path, s.Name, code, want, body)
		}
		return nil
	})
	return body
}

func TestLogsAsJSON(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Nodes: 1, Router: true, Env: []string{"WEIR_LOG_FORMAT=json"}})
	conn := c.Connect(t)
	conn.SQL("CREATE TABLE t (n INT) WITH ('connector' = 'grpc'); CREATE STREAMING TABLE s WITH ('connector' = 'grpc') AS SELECT 1 / n AS q FROM t")
	conn.Submit("t", `{"n":0}`)
	conn.Await("s", hasStatus("failed"))
	c.Nodes[0].Stop()
	wantText(t, awaitCode(t, c.Router, "/readyz", http.StatusServiceUnavailable), "no leader")
	c.Router.Stop()

	var told []string
	for _, s := range c.Servers() {
		for _, line := range s.Process.Stderr.Lines() {
			var entry struct{ Time, Level, Msg, Pipeline string }
			if err := json.Unmarshal([]byte(line), &entry); err != nil || entry.Time == "" {
				t.Errorf("%s logged %s", s.Name, line)
			}
			told = append(told, fmt.Sprint(s.Name, " ", entry.Level, " ", entry.Msg, " ", entry.Pipeline))
		}
	}
	wantText(t, strings.Join(told, "\n"), "n1 INFO leading", "n1 ERROR pipeline failed s", "n1 INFO draining", "router INFO stopping")
}
