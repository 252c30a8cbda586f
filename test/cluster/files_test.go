//go:build unix

package cluster_test

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/connector/file"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/internal/store/s3test"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/test/internal/cases"
	"github.com/weirstream/weir/test/internal/cluster"
	"github.com/weirstream/weir/test/internal/weir"
)

func TestFilesInS3(t *testing.T) {
	s3 := s3test.Start(t)
	s3.Setenv(t)
	bucket, err := store.OpenTree(s3.Location(""))
	cluster.Must(t, err)
	t.Run("a sink publishes once", func(t *testing.T) { testS3Sink(t, bucket) })
	t.Run("a watched prefix on three nodes", func(t *testing.T) { testWatchedPrefix(t, s3, bucket) })
}

// objects returns the lines of the published objects under a prefix, and counts the unpublished ones.
func objects(t *testing.T, bucket store.Tree, prefix string) (lines []string, staged int) {
	t.Helper()
	tree := bucket.Sub(prefix)
	names, err := tree.List()
	cluster.Must(t, err)
	for _, name := range names {
		object, err := tree.Open(name)
		cluster.Must(t, err)
		if text, err := io.ReadAll(io.NewSectionReader(object, 0, 1<<20)); err != nil {
			staged++
		} else {
			lines = append(lines, cluster.Lines(string(text))...)
		}
	}
	return lines, staged
}

func testS3Sink(t *testing.T, bucket store.Tree) {
	begin := func(attempt uint64, committed ...[]byte) *file.Sink {
		sink, run := file.NewSink(file.Files{}, "s3://weir/sink/", file.Output{Suffix: "json"}), connector.Run{Incarnation: "a", Attempt: attempt}
		cluster.Must(t, sink.Begin(run, committed))
		cluster.Must(t, sink.Join(t.Context(), run))
		return sink
	}
	want := func(staged int, lines ...string) {
		t.Helper()
		if got, n := objects(t, bucket, "sink"); n != staged || fmt.Sprint(got) != fmt.Sprint(lines) {
			t.Fatalf("got %q and %d staged, want %q and %d", got, n, lines, staged)
		}
	}
	var receipts [][]byte
	writer := begin(1).NewWriter()
	for _, line := range []string{"committed\n", "lost\n"} {
		_, err := writer.Write(connector.Rows{Lines: []byte(line)})
		cluster.Must(t, err)
		staged, err := writer.Stage()
		cluster.Must(t, err)
		receipt, err := staged()
		cluster.Must(t, err)
		receipts = append(receipts, receipt)
	}
	want(2)
	sink := begin(2, receipts[0])
	want(1)
	for range 2 {
		cluster.Must(t, sink.Publish(t.Context(), receipts[:1]))
		want(0, "committed")
	}
	if err := sink.Check(connector.Run{Incarnation: "b"}); err == nil {
		t.Error("another run may write there")
	}
	// What a reader has taken away does not come again.
	name, _, _ := strings.Cut(string(receipts[0]), "\n")
	cluster.Must(t, bucket.Sub("sink").Delete(name))
	cluster.Must(t, begin(3, receipts[0]).Publish(t.Context(), receipts[:1]))
	want(0)
}

func testWatchedPrefix(t *testing.T, s3 *s3test.Server, bucket store.Tree) {
	c := cluster.Start(t, cluster.Options{Nodes: 3, Store: s3.Location("data/store"), Env: s3.Env(), Flags: []string{"--s3", s3.Location("data")}})
	conn := c.Connect(t)
	const table = "CREATE TABLE notes (id INT, note VARCHAR, at TIMESTAMP, WATERMARK FOR at) WITH ('connector' = 'file', 'format' = 'csv', 'path' = 's3://weir/%s'%s);"
	for path, want := range map[string]string{"sink": "--s3", "data/store/x": "--store", "data/*": "--store"} {
		if _, err := conn.Try(fmt.Sprintf(table, path, "")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", path, err)
		}
	}
	const sink = "CREATE STREAMING TABLE %[1]s WITH ('connector' = 'file', 'path' = 's3://weir/data/%[1]s', 'checkpoint.interval' = '50 ms'%s) AS %s"
	conn.SQL(fmt.Sprintf(table, "data/in/*.csv", ", 'watch.interval' = '100 ms'"))
	conn.SQL(fmt.Sprintf(sink, "copied", ", 'format' = 'csv', 'compression' = 'gzip'", "SELECT * FROM notes"))
	conn.SQL(fmt.Sprintf(sink, "hours", "", "SELECT HOUR(MIN(at)) h, COUNT(*) n FROM notes GROUP BY TUMBLE('1 hour')"))

	const rounds, perFile = 4, 50
	var hours []string
	for hour := range rounds {
		text := "at;note;id\n" + strings.Join(numbered(fmt.Sprintf("2026-03-01 %02d:00;\"a\nb\";%%d", hour), hour*perFile, (hour+1)*perFile), "\n")
		cluster.Must(t, store.Put(bucket, fmt.Sprintf("data/in/%d.csv", hour), strings.NewReader(text)))
		if hour == 2 {
			leader := c.Settle()
			leader.Kill()
			leader.Start()
			conn = leader.Connect(t)
		}
		for _, name := range []string{"copied", "hours"} {
			if p := conn.Await(name, hasRead((hour+1)*perFile)); hour < 2 && p.Restarts > 0 {
				t.Errorf("a new file restarted %s", name)
			}
		}
		hours = append(hours, fmt.Sprintf(`{"h":%d,"n":%d}`, hour, perFile))
	}
	conn.Await("hours", func(p *weirv1.Pipeline) bool { return p.RowsOut == rounds-1 })

	// The output is read back by one process.
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "job.sql"), fmt.Sprintf(table, "data/copied", ""),
		"CREATE STREAMING TABLE back WITH ('connector' = 'file', 'path' = 'back') AS SELECT id, note FROM notes")
	cluster.Eventually(t, func() error {
		weir.Command(t, dir, "run", "--data-dir", "state", "job.sql").With(s3.Env()...).Run().WantSuccess()
		copied, err := cases.ReadSink(filepath.Join(dir, "back"))
		closed, _ := objects(t, bucket, "data/hours")
		if err != nil || len(copied) < rounds*perFile || len(closed) < rounds-1 {
			return fmt.Errorf("%d rows and %d windows have been published: %w", len(copied), len(closed), err)
		}
		wantRows(t, copied, numbered(`{"id":%d,"note":"a\nb"}`, 0, rounds*perFile))
		wantRows(t, closed, hours[:rounds-1])
		return nil
	})
}
