//go:build unix

package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/test/internal/cases"
	"github.com/weirstream/weir/test/internal/cluster"
)

// TestThreeNodes runs, side by side on one cluster, the tests that stop no server. Each
// has its own names for its tables.
func TestThreeNodes(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Nodes: 3, Router: true, Files: true})
	for name, test := range map[string]func(*testing.T, *cluster.Cluster){
		"every route finds the same partition":   testRoutes,
		"a retry is harmless":                    testRetries,
		"windows are those of weir run":          testWindows,
		"pipelines chain":                        testChain,
		"a tail resumes":                         testTailResumes,
		"a stalled tail disturbs nothing":        testStalledTail,
		"splits are spread evenly":               testSplits,
		"a query by itself":                      testSelect,
		"ALTER restarts a failed pipeline":       testFailedPipeline,
		"retention spares unread rows":           testRetention,
		"rows that do not fit are refused":       testRefusedRows,
		"requests that cannot work are refused":  testRefusedRequests,
		"SQL stays inside --files":               testFilesConfine,
		"messages suit a cluster":                testMessages,
		"a script is not run twice":              testScriptID,
		"a backlog waits for silence once":       testBacklog,
		"a result that is too long is a bad row": testLongResult,
		"a JSON array stores nothing":            testSubmitArray,
		"a SELECT fails in plain words":          testSelectFails,
		"client commands":                        testCommands,
		"metrics":                                testMetrics,
		"health and reflection":                  testHealth,
		"the Go example":                         testGoExample,
		"the Python example":                     testPythonExample,
		"the grpcurl example":                    testGrpcurlExample,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

// numbered returns a line for each number in a range, which the format may use as %[1]d.
func numbered(format string, from, to int) (lines []string) {
	for i := from; i < to; i++ {
		lines = append(lines, fmt.Sprintf(format, i))
	}
	return lines
}

func request(table, producer string, sequence uint64, lines ...string) *weirv1.SubmitRequest {
	return &weirv1.SubmitRequest{Table: table, Producer: producer, Sequence: sequence, Rows: &weirv1.SubmitRequest_Text{Text: strings.Join(lines, "\n")}}
}

func writeFile(t *testing.T, path string, lines ...string) {
	t.Helper()
	cluster.Must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	cluster.Must(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o666))
}

// awaitSink returns what a file sink has published, once that is at least count rows.
func awaitSink(t *testing.T, dir string, count int) (lines []string) {
	t.Helper()
	cluster.Eventually(t, func() (err error) {
		if lines, err = cases.ReadSink(dir); err == nil && len(lines) < count {
			err = fmt.Errorf("%s has %d rows of %d", dir, len(lines), count)
		}
		return err
	})
	return lines
}

func hasStatus(status string) func(*weirv1.Pipeline) bool {
	return func(p *weirv1.Pipeline) bool { return p.Status == status }
}

func hasRead(rows int) func(*weirv1.Pipeline) bool {
	return func(p *weirv1.Pipeline) bool { return p.RowsIn >= uint64(rows) }
}

func column(rows []cluster.Row, name string) (cells []string) {
	for _, row := range rows {
		cells = append(cells, row.Text(name))
	}
	return cells
}

func sum(rows []cluster.Row, name string) (total int64) {
	for _, row := range rows {
		total += row.Int(name)
	}
	return total
}

func wantRows(t *testing.T, got, want []string) {
	t.Helper()
	// Most rows are spelt alike, and that is much quicker to see.
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		cluster.Must(t, cases.SameRows(got, want))
	}
}

// wantEqual compares values as they print.
func wantEqual(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func wantError(t *testing.T, err error, code codes.Code, parts ...string) {
	t.Helper()
	if status.Code(err) != code {
		t.Errorf("got %s (%v), want %s with %q", status.Code(err), err, code, parts)
		return
	}
	wantText(t, err.Error(), parts...)
}

// awaitSpread waits until each node that is running owns its share of some tables' partitions.
func awaitSpread(t *testing.T, c *cluster.Cluster, names ...string) {
	t.Helper()
	conn := c.Connect(t)
	running := slices.DeleteFunc(slices.Clone(c.Nodes), func(n *cluster.Server) bool { return !n.Running() })
	for _, name := range names {
		cluster.Eventually(t, func() error {
			partitions, owned := conn.Rows("SHOW PARTITIONS FROM "+name), map[string]int{}
			for _, node := range column(partitions, "node") {
				owned[node]++
			}
			for _, n := range running {
				if extra := owned[n.Name] - len(partitions)/len(running); extra < 0 || extra > 1 || len(owned) != len(running) {
					return fmt.Errorf("the partitions of %s are spread as %v", name, owned)
				}
			}
			return nil
		})
	}
}
