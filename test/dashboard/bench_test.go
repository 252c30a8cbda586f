//go:build unix

package dashboard_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/weirstream/weir/internal/wait"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/test/internal/cluster"
)

// observe records, from the page's start, its tasks of over 50 ms, and the time from each key to the paint after it.
const observe = `(window.tasks = [], window.keys = [],
	new PerformanceObserver((list) => tasks.push(...list.getEntries().map((e) => e.duration))).observe({ type: "longtask", buffered: true }),
	addEventListener("keydown", (e) => requestAnimationFrame(() => setTimeout(() => keys.push(performance.now() - e.timeStamp))), true), true)`

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// busy returns the seconds of CPU that the page's thread has used.
func (p *tab) busy() float64 {
	all, err := chromedp.Call(p.ctx, performance.GetMetrics, cdp.Empty{})
	cluster.Must(p.t, err)
	return all.Metrics[slices.IndexFunc(all.Metrics, func(m *performance.Metric) bool { return m.Name == "TaskDuration" })].Value
}

// BenchmarkLargeCluster watches 100 busy pipelines with 25,000 partitions, types in the filter, and drains a node.
func BenchmarkLargeCluster(b *testing.B) {
	startedBrowser(b)
	c := cluster.Start(b, cluster.Options{Nodes: 3, Router: true})
	conn := c.Connect(b)
	conn.SQL(`CREATE TABLE events (k INT, at TIMESTAMP, WATERMARK FOR at) WITH ('connector' = 'grpc', 'partitions' = '1')`)
	for tens := range 10 {
		var script strings.Builder
		for ones := range 10 {
			fmt.Fprintf(&script, `CREATE STREAMING TABLE p%d%d WITH ('connector' = 'stdout', 'partitions' = '250') AS
				SELECT k, COUNT(*) AS n FROM events GROUP BY k, TUMBLE(INTERVAL '1' DAY);`, tens, ones)
		}
		conn.SQL(script.String())
	}
	var load sync.WaitGroup
	b.Cleanup(load.Wait)
	load.Go(func() {
		for k := 0; wait.Sleep(b.Context(), time.Second); k++ {
			rows := strings.Repeat(fmt.Sprintf(`{"k":%d,"at":%d}`+"\n", k, time.Now().Unix()), 100+k%7)
			_, _ = conn.RPC.Submit(b.Context(), &weirv1.SubmitRequest{Table: "events", Rows: &weirv1.SubmitRequest_Text{Text: rows}}) // It only keeps the figures changing.
		}
	})
	conn.Await("p99", func(p *weirv1.Pipeline) bool { return p.InRate > 0 })

	for _, path := range []string{"cluster", "maps"} {
		var times []float64
		for range 21 {
			start := time.Now()
			_, body := c.Router.Get(b, "/api/"+path)
			times = append(times, time.Since(start).Seconds()*1000)
			b.ReportMetric(float64(len(body))/1024, path+"-KiB")
		}
		b.ReportMetric(median(times), path+"-ms")
	}

	p := open(b, c.Router, "")
	_, err := chromedp.Call(p.ctx, performance.Enable, performance.EnableParams{TimeDomain: "threadTicks"})
	cluster.Must(b, err)
	p.eval[bool](observe)
	p.until(`performance.getEntriesByName("map drawn").length > 0`)
	b.ReportMetric(p.eval[float64](`performance.getEntriesByName("map drawn")[0].startTime`), "first-draw-ms")
	p.see(".tiles", `Pipelines 100 .* Partitions 25,001`)

	start, before := time.Now(), p.busy()
	p.until(`document.querySelector("#pipelines polyline").points.length > 10`)
	b.ReportMetric(1000*(p.busy()-before)/time.Since(start).Seconds(), "page-cpu-ms/s")

	p.tabTo("input[type=search]")
	for i, key := range slices.Repeat([]string{"p", "4", kb.Backspace, kb.Backspace}, 10) {
		p.press(key)
		p.until(fmt.Sprint("keys.length > ", i, ` && document.querySelectorAll("#pipelines tbody tr").length === (document.activeElement.value === "p4" ? 10 : 100)`))
	}
	_, err = conn.RPC.Drain(b.Context(), &weirv1.DrainRequest{Node: "n3"})
	cluster.Must(b, err)
	p.see("#map thead", `n3 drained 0 in all`)

	keys := p.eval[[]float64]("keys")
	b.ReportMetric(median(keys), "key-median-ms")
	b.ReportMetric(slices.Max(keys), "key-worst-ms")
	b.ReportMetric(p.eval[float64]("Math.max(0, ...tasks)"), "longest-task-ms")
	b.ReportMetric(0, "ns/op")
}
