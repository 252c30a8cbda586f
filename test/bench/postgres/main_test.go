//go:build linux

// Package postgres_test runs one pgx client against a Weir node and a new PostgreSQL, each
// durable and on its default settings. Run it alone, with:
//
//	go test ./test/bench/postgres -bench . -benchtime 1x -timeout 1h
package postgres_test

import (
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weirstream/weir/test/internal/cluster"
	"github.com/weirstream/weir/test/internal/weir"
)

var (
	rows    = flag.Int("rows", 5_000_000, "how many rows to load")
	clients = flag.Int("clients", 64, "how many connections work at once")
	period  = flag.Duration("period", 10*time.Second, "for how long to measure each rate")
)

func TestMain(m *testing.M) { weir.Main(m) }

// system is a database that has started.
type system struct {
	url string
	// local and global end a CREATE INDEX.
	local, global string
	// settle finishes the work that a load has left, as time would.
	settle []string
}

func startWeir(b *testing.B) system {
	return system{url: cluster.Start(b, cluster.Options{Alone: true}).Nodes[0].PGURL(), local: "LOCAL", global: "GLOBAL"}
}

func startPostgreSQL(b *testing.B) system {
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres") // The pattern is sound.
	if len(installed) == 0 {
		b.Skip("Debian's postgresql is not installed")
	}
	// b.TempDir is closed to other users, and PostgreSQL will not run as root.
	dir, err := os.MkdirTemp("", "weir-postgres")
	cluster.Must(b, err)
	b.Cleanup(func() { cluster.Must(b, os.RemoveAll(dir)) })
	as := &syscall.SysProcAttr{}
	if os.Getuid() == 0 {
		owner, err := user.Lookup("postgres")
		cluster.Must(b, err)
		uid, _ := strconv.Atoi(owner.Uid) // They are numbers on Linux.
		gid, _ := strconv.Atoi(owner.Gid)
		as.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		cluster.Must(b, os.Chown(dir, uid, gid))
	}
	command := func(name string, args ...string) *exec.Cmd {
		c := exec.Command(filepath.Join(filepath.Dir(installed[len(installed)-1]), name), append(args, "-D", "data")...)
		c.Dir, c.SysProcAttr = dir, as
		return c
	}
	if out, err := command("initdb", "--auth=trust", "--username=bench", "--locale=C.UTF-8").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	cluster.Must(b, err)
	cluster.Must(b, free.Close())
	server := command("postgres", "-h", "127.0.0.1", "-p", strconv.Itoa(free.Addr().(*net.TCPAddr).Port), "-k", dir)
	cluster.Must(b, server.Start())
	b.Cleanup(func() {
		cluster.Must(b, server.Process.Signal(syscall.SIGQUIT))
		_ = server.Wait() // It was told to give up.
	})
	s := system{url: fmt.Sprintf("postgres://bench@%s/postgres", free.Addr()), settle: []string{"VACUUM ANALYZE", "CHECKPOINT"}}
	cluster.Eventually(b, func() error {
		conn, err := pgx.Connect(b.Context(), s.url)
		if err != nil {
			return err
		}
		return conn.Close(b.Context())
	})
	return s
}
