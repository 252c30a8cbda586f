//go:build unix

package cluster_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/weirstream/weir/router/client"
	"github.com/weirstream/weir/test/internal/cluster"
	"github.com/weirstream/weir/test/internal/weir"
)

var (
	restoreNodes = flag.Int("restore.nodes", 2, "how many nodes to restore the backup of three on")
	restoreS3    = flag.Bool("restore.s3", false, "back up from S3, and restore to it")
)

// The first table is larger than all buffers, so the others are read only once the backup's reader goes on.
const (
	backedUpScript = `
CREATE TABLE docs (id BIGINT PRIMARY KEY, body VARCHAR) WITH ('partitions' = '4');
CREATE TABLE doomed (n INT) WITH ('connector' = 'grpc', 'partitions' = '1');
CREATE TABLE orders (id BIGINT PRIMARY KEY, state BIGINT, shop BIGINT) WITH ('partitions' = '4', 'followers' = '1');
CREATE INDEX by_state ON orders (state) GLOBAL;
CREATE INDEX by_shop ON orders (shop) LOCAL;
CREATE FLOW tickets WITH ('partitions' = '2');` + loadScript + `;
CREATE STREAMING TABLE counts WITH ('checkpoint.interval' = '80 ms', 'partitions' = '4') AS SELECT k, COUNT(*) AS n FROM events GROUP BY k`
	docsRows, docsBytes, roundRows = 1000, 10_000, 20
)

type backedUpTicket struct{ ID, Note string }

// rounds is a load of which each round adds events, adds an order and moves the one before it in its index.
type rounds struct {
	done     atomic.Int64
	stopping atomic.Bool
	running  sync.WaitGroup
}

func startRounds(t *testing.T, conn *cluster.Conn) *rounds {
	r := &rounds{}
	t.Cleanup(r.running.Wait)
	r.running.Go(func() {
		for n := int64(0); !r.stopping.Load(); n++ {
			_, err := conn.RPC.Submit(t.Context(), request("events", "a", uint64(n+1), loadRange(n*roundRows, (n+1)*roundRows)...))
			if err == nil {
				_, err = conn.Try(fmt.Sprintf("INSERT INTO orders VALUES (%d, 0, %[1]d %% 3); UPDATE orders SET state = 1 WHERE id = %[1]d - 1", n))
			}
			if err != nil {
				t.Error(err)
				return
			}
			r.done.Add(1)
		}
	})
	return r
}

func loadRange(from, to int64) (rows []string) {
	for id := from; id < to; id++ {
		rows = append(rows, loadRow(id))
	}
	return rows
}

func (r *rounds) advance(t *testing.T, count int64) {
	goal := r.done.Load() + count
	awaitEqual(t, "enough rounds", func() bool { return r.done.Load() >= goal || t.Failed() }, true)
}

// interrupted is a writer that has something done before it takes any bytes.
type interrupted struct {
	io.Writer
	first func()
}

func (w interrupted) Write(p []byte) (int, error) {
	w.first()
	return w.Writer.Write(p)
}

func backupOptions(t *testing.T, options cluster.Options) cluster.Options {
	options.Files, options.Main = true, flowsMain
	if *restoreS3 {
		options.Store, options.Env = new(cluster.Bucket).NewDoor(t).Location, cluster.BucketEnv
	}
	return options
}

func TestABackupUnderLoadIsRestoredOnFewerNodes(t *testing.T) {
	t.Parallel()
	old := cluster.Start(t, backupOptions(t, cluster.Options{Nodes: 3, Router: true}))
	conn, ctx := old.Connect(t), t.Context()
	conn.SQL(backedUpScript)
	pg, _ := connectPG(t, old.Router)
	loadRows(t, pg, "docs", 0, docsRows, strings.Repeat("x", docsBytes))
	conn.Submit("doomed", `{"n":1}`)
	parked, err := client.Flow[backedUpTicket, backedUpTicket](conn.Client, "tickets").Offer(ctx, "t", backedUpTicket{"t", "keep me"})
	cluster.Must(t, err)
	_, err = parked.AtRest(ctx)
	cluster.Must(t, err)
	cluster.Must(t, conn.Drain(ctx, "n2", false))
	load := startRounds(t, conn)
	load.advance(t, 10)

	var file bytes.Buffer
	var latest int64
	acknowledged := load.done.Load()
	cluster.Must(t, conn.Backup(ctx, interrupted{&file, sync.OnceFunc(func() {
		latest = load.done.Load() + 1
		conn.SQL("DROP TABLE doomed")
		load.advance(t, 60) // That merges every manifest.
	})}))
	load.stopping.Store(true)
	load.running.Wait()
	total := int(load.done.Load() * roundRows)
	awaitSink(t, filepath.Join(old.Files, "filed"), total)
	old.Kill()
	old.Etcd.Kill()
	cluster.Must(t, os.RemoveAll(filepath.Join(old.Dir, "store")))
	published := contentsOf(t, old.Files)

	c := cluster.New(t, backupOptions(t, cluster.Options{Router: true}))
	c.Files = old.Files
	for i := range *restoreNodes {
		c.Nodes = append(c.Nodes, c.NewNode(fmt.Sprint("n", 2*i+2)))
	}
	c.Start()
	conn = c.Connect(t)
	restored, err := conn.Restore(ctx, &file)
	cluster.Must(t, err)
	wantEqual(t, "warnings", restored.Warnings, "[]")

	wantEqual(t, "docs", conn.SQL("SELECT COUNT(*) AS n, SUM(length(body)) AS bytes FROM docs"), fmt.Sprintf(`[{"n":%d,"bytes":%d}]`, docsRows, docsRows*docsBytes))
	wantRows(t, conn.Read("doomed", 1), []string{`{"n":1}`})
	orders := wantWholeOrders(t, conn)
	kept := conn.Read("events", 1)
	// The two tables are as of one moment, which is after the backup began and before its first byte.
	if n := int64(orders); n < acknowledged || n > latest || len(kept) < orders*roundRows || len(kept) > (orders+1)*roundRows {
		t.Fatalf("%d orders and %d events, of %d to %d rounds", orders, len(kept), acknowledged, latest)
	}
	events := loadRange(0, int64(total))
	wantRows(t, slices.DeleteFunc(slices.Clone(kept), func(row string) bool { return slices.Contains(events[orders*roundRows:][:roundRows], row) }), events[:orders*roundRows])

	// A producer that sends all again adds just what the backup lacks.
	for n := orders; n < total/roundRows; n++ {
		_, err := conn.RPC.Submit(ctx, request("events", "a", uint64(n+1), events[n*roundRows:][:roundRows]...))
		cluster.Must(t, err)
	}
	wantLoadAnswers(t, conn, total)
	awaitEqual(t, "the streaming stored table", func() int64 { return sum(conn.Rows("SELECT n FROM counts"), "n") }, int64(total+loadKeys))

	// The directory keeps what it had, and has again what the old cluster wrote after the backup.
	wantAllRead(t, conn, "filed", total)
	filed := awaitSink(t, filepath.Join(c.Files, "filed"), 2*total-len(kept))
	wantRows(t, slices.Compact(slices.Sorted(slices.Values(filed))), numbered(`{"id":%d}`, 0, total))
	now := contentsOf(t, c.Files)
	maps.DeleteFunc(now, func(path, _ string) bool { _, was := published[path]; return !was })
	wantSameContents(t, published, now)

	tickets := client.Flow[backedUpTicket, backedUpTicket](conn.Client, "tickets")
	cluster.Must(t, tickets.Release(ctx, "t", "wait"))
	got, err := tickets.Run(parked.Key, parked.ID).Wait(ctx)
	wantEqual(t, "the parked run", []any{got, err}, "[[{t keep me}] <nil>]")
	if owners := shares(layoutOf(conn, "docs")["docs"]); len(owners) != min(*restoreNodes, 4) {
		t.Errorf("the owners are %v", owners)
	}
}

// wantWholeOrders checks the table of a load of rounds against its indexes, and returns its size.
func wantWholeOrders(t *testing.T, conn *cluster.Conn) int {
	t.Helper()
	conn.SQL("INSERT INTO orders VALUES (-1, 1, 0); DELETE FROM orders WHERE id = -1")
	all := conn.SQL("SELECT * FROM orders")
	wantRows(t, conn.SQL("SELECT id FROM orders"), numbered(`{"id":%d}`, 0, len(all)))
	for index, column := range map[string]string{"by_state": "state", "by_shop": "shop"} {
		var found []string
		for value := range 3 {
			query := fmt.Sprintf("SELECT * FROM orders WHERE %s = %d", column, value)
			wantText(t, strings.Join(conn.SQL("EXPLAIN "+query), "\n"), index)
			found = append(found, conn.SQL(query)...)
		}
		wantRows(t, found, all)
	}
	return len(all)
}

func TestBackupAndRestoreAsCommands(t *testing.T) {
	t.Parallel()
	old := cluster.Start(t, cluster.Options{Alone: true, Files: true, Main: flowsMain})
	conn, node := old.Connect(t), old.Nodes[0]
	// That is more definitions than etcd takes at once.
	conn.SQL(strings.Join(numbered("CREATE TABLE f%d (n INT) WITH ('connector' = 'file', 'path' = 'in');", 0, 130), "\n") + `
		CREATE TABLE docs (id BIGINT PRIMARY KEY, body VARCHAR) WITH ('partitions' = '2');
		CREATE TABLE t (n BIGINT) WITH ('connector' = 'grpc', 'partitions' = '1');
		CREATE STREAMING TABLE pinned WITH ('connector' = 'grpc', 'nodes' = 'n1', 'partitions' = '1') AS SELECT n FROM t;
		CREATE STREAMING TABLE coded WITH ('connector' = 'stdout') AS SELECT double(n) AS n FROM t;
		CREATE STREAMING TABLE filed WITH ('connector' = 'file', 'path' = 'out') AS SELECT n FROM t`)
	conn.Submit("t", `{"n":1}`)
	pg, _ := connectPG(t, node)
	loadRows(t, pg, "docs", 0, docsRows, strings.Repeat("x", docsBytes))
	dir := t.TempDir()
	path := filepath.Join(dir, "weir.tar")
	node.Command(t, "backup", path).Run().WantSuccess()
	info, err := os.Stat(path)
	cluster.Must(t, err)
	wantEqual(t, "the file's mode", info.Mode(), "-rw-------")
	node.Command(t, "restore", path).Run().WantFailure("has, or has had, tables")

	// A backup that fails leaves the last one, and no other file.
	whole := contentsOf(t, dir)
	bulk, err := filepath.Glob(filepath.Join(old.Store, "*", "*", "bulk", "*"))
	cluster.Must(t, err)
	flipByte(t, bulk[0], 100)
	node.Command(t, "backup", path).Run().WantFailure("docs: damaged checkpoint", filepath.Base(bulk[0]))
	wantSameContents(t, whole, contentsOf(t, dir))
	flipByte(t, bulk[0], 100)
	err = conn.Backup(t.Context(), interrupted{io.Discard, sync.OnceFunc(node.Kill)})
	if err == nil {
		t.Error("a backup has outlived its leader")
	}

	c := cluster.New(t, cluster.Options{})
	c.Nodes = append(c.Nodes, c.NewNode("other"))
	c.Start()
	file, empty := []byte(whole[path]), holdings(t, c)
	restoring := func(data []byte) *weir.Process {
		p := c.Nodes[0].Command(t, "restore", "-")
		p.Cmd.Stdin = bytes.NewReader(data)
		return p.Run()
	}
	for want, data := range map[string][]byte{
		"it is cut short":                 file[:len(file)-2000],
		"the checksum of objects/":        bytes.Replace(file, []byte("xxxx"), []byte("xxxy"), 1),
		"the checksum of catalog.json":    bytes.Replace(file, []byte("CREATE"), []byte("CREATF"), 1),
		"use a newer Weir":                bytes.Replace(file, []byte("weir backup 1"), []byte("weir backup 2"), 1),
		"is not a file from weir backup;": nil,
	} {
		restoring(data).WantFailure(want, "Nothing was restored")
		wantEqual(t, "what is left after "+want, holdings(t, c), empty)
	}

	// The leader dies halfway through.
	from, to := io.Pipe()
	conn, failed := c.Connect(t), make(chan error)
	go func() { _, err := conn.Restore(t.Context(), from); failed <- err }()
	_, err = to.Write(file[:len(file)/2])
	cluster.Must(t, err)
	awaitEqual(t, "objects in the store", func() bool { return len(holdings(t, c)) > len(empty)+1 }, true)
	_, err = conn.Try("CREATE TABLE early (n INT)")
	wantError(t, err, codes.Aborted, "being restored")
	c.Nodes[0].Kill()
	cluster.Must(t, to.Close())
	if <-failed == nil {
		t.Error("a restore has outlived its leader")
	}
	conn = c.Nodes[0].Start().Connect(t)
	wantEqual(t, "the catalog", conn.SQL("SHOW TABLES; SHOW STREAMING TABLES"), "[]")

	restoring(file).WantSuccess("indexes: 135.", "pinned cannot run yet: its 'nodes' are n1",
		"coded cannot run yet: it needs a node whose binary has the function double", "filed cannot run yet", "--files DIR")
	wantEqual(t, "docs", conn.SQL("SELECT COUNT(*) AS n FROM docs"), fmt.Sprintf(`[{"n":%d}]`, docsRows))
	c.Nodes = append(c.Nodes, c.NewNode("n1").Start())
	conn.Submit("t", `{"n":2}`)
	wantRows(t, conn.Read("pinned", 2), []string{`{"n":1}`, `{"n":2}`})
}

// backups has a file of each version. Users have such files too: if this test fails, mend the code and never the files.
const backups = "testdata/backups"

func TestBackupsOfEveryVersionAreRestored(t *testing.T) {
	t.Parallel()
	if *writeStored {
		writeBackupFixture(t)
	}
	fixtures, err := filepath.Glob(backups + "/v*.tar")
	if err != nil || len(fixtures) == 0 {
		t.Fatalf("%s is empty", backups)
	}
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			c := cluster.Start(t, cluster.Options{Alone: true, Files: true})
			cluster.Must(t, os.CopyFS(c.Files, os.DirFS(filepath.Join(stored, "keys1-objects1", "files"))))
			path, err := filepath.Abs(fixture)
			cluster.Must(t, err)
			c.Nodes[0].Command(t, "restore", path).Run().WantSuccess()
			conn := c.Connect(t)
			wantEqual(t, "orders", wantWholeOrders(t, conn), 10)
			wantEqual(t, "docs", conn.SQL("SELECT COUNT(*) AS n, SUM(length(body)) AS bytes FROM docs"), `[{"n":70,"bytes":70000}]`)
			wantStoredToGoOn(t, c)

			var again bytes.Buffer
			cluster.Must(t, conn.Backup(t.Context(), &again))
			if _, err := os.Stat(backupFixture(again.Bytes())); err != nil {
				t.Errorf("%v: write it with -stored.write", err)
			}
		})
	}
}

// backupFixture returns the path of the one in a backup's version, whose line follows the first header.
func backupFixture(file []byte) string {
	return filepath.Join(backups, "v"+strings.Fields(string(file[512:1024]))[2]+".tar")
}

func writeBackupFixture(t *testing.T) {
	c := restore(t, storedCurrent)
	c.Start()
	conn := c.Connect(t)
	conn.SQL(`
		CREATE TABLE docs (id BIGINT PRIMARY KEY, body VARCHAR) WITH ('partitions' = '1');
		CREATE TABLE orders (id BIGINT PRIMARY KEY, state BIGINT, shop BIGINT) WITH ('partitions' = '2');
		CREATE INDEX by_state ON orders (state) GLOBAL;
		CREATE INDEX by_shop ON orders (shop) LOCAL`)
	conn.SQL("INSERT INTO orders VALUES " + strings.Join(numbered("(%d, %[1]d %% 2, %[1]d %% 3)", 0, 10), ", "))
	pg, _ := connectPG(t, c.Router)
	loadRows(t, pg, "docs", 0, 70, strings.Repeat("x", 1000))
	var file bytes.Buffer
	cluster.Must(t, conn.Backup(t.Context(), &file))
	cluster.Must(t, os.MkdirAll(backups, 0o777))
	f, err := os.OpenFile(backupFixture(file.Bytes()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666) // A fixture is never written again.
	cluster.Must(t, err)
	_, err = file.WriteTo(f)
	cluster.Must(t, errors.Join(err, f.Close()))
}
