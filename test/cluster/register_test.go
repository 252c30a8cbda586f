//go:build unix

package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirstream/weir/test/internal/cluster"
)

const (
	registerCount   = 12
	registerClients = 6
)

// registers are rows that several clients read, set and add to, each through any server, with
// the history of what they saw.
type registers struct {
	t       *testing.T
	began   time.Time
	stop    context.CancelFunc
	clients sync.WaitGroup

	mu      sync.Mutex
	servers []*cluster.Server
	history []porcupine.Operation
	unknown int
}

// access is a read, or else sets the row to value, or adds that to it.
type access struct {
	id       int
	set, add bool
	value    int64
}

var registerModel = porcupine.Model{
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		byID := make([][]porcupine.Operation, registerCount)
		for _, op := range history {
			byID[op.Input.(access).id] = append(byID[op.Input.(access).id], op)
		}
		return byID
	},
	Init: func() any { return int64(0) },
	Step: func(state, input, output any) (bool, any) {
		switch a := input.(access); {
		case a.set:
			return true, a.value
		case a.add:
			return true, state.(int64) + a.value
		default:
			return output == state, state
		}
	},
}

func startRegisters(t *testing.T, c *cluster.Cluster) *registers {
	conn := c.Connect(t)
	conn.SQL("CREATE TABLE registers (id BIGINT PRIMARY KEY, n BIGINT) WITH ('partitions' = '4', 'followers' = '1')")
	for id := range registerCount {
		conn.SQL(fmt.Sprintf("INSERT INTO registers VALUES (%d, 0)", id))
	}
	ctx, stop := context.WithCancel(t.Context())
	r := &registers{t: t, began: time.Now(), stop: stop, servers: c.Servers()}
	t.Cleanup(r.clients.Wait)
	for client := range registerClients {
		r.clients.Go(func() {
			for ctx.Err() == nil {
				r.visit(ctx, client)
			}
		})
	}
	return r
}

// use says which servers there are now.
func (r *registers) use(servers []*cluster.Server) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.servers = servers
}

// visit makes some calls on one connection. A node's own port is where a stale owner would show.
func (r *registers) visit(ctx context.Context, client int) {
	r.mu.Lock()
	server := r.servers[rand.IntN(len(r.servers))]
	r.mu.Unlock()
	dialling, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	conn, err := pgx.Connect(dialling, server.PGURL())
	if err != nil {
		time.Sleep(20 * time.Millisecond)
		return
	}
	defer func() { _ = conn.Close(ctx) }() // The server may have gone.
	for i := 0; i < 50 && ctx.Err() == nil && !conn.IsClosed(); i++ {
		r.call(conn, client)
		time.Sleep(20 * time.Millisecond)
	}
}

func (r *registers) call(conn *pgx.Conn, client int) {
	kind, ctx := rand.IntN(4), r.t.Context()
	a := access{id: rand.IntN(registerCount), set: kind == 0, add: kind == 1, value: rand.Int64N(1 << 40)}
	op := porcupine.Operation{ClientId: client, Input: a, Call: int64(time.Since(r.began))}
	var n int64
	var err error
	switch {
	case a.set:
		_, err = conn.Exec(ctx, "INSERT INTO registers VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET n = excluded.n", a.id, a.value)
	case a.add:
		_, err = conn.Exec(ctx, "UPDATE registers SET n = n + $2 WHERE id = $1", a.id, a.value)
	default:
		err = conn.QueryRow(ctx, "SELECT n FROM registers WHERE id = $1", a.id).Scan(&n)
	}
	op.Output, op.Return = n, int64(time.Since(r.began))
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e, answered := errors.AsType[*pgconn.PgError](err); {
	case err == nil:
	case errors.Is(err, pgx.ErrNoRows):
		r.t.Errorf("register %d is missing", a.id)
	case !a.set && !a.add, answered && e.Code != "40003" && e.Severity != "FATAL":
		return // The server has said that nothing came of it.
	default:
		op.Return, r.unknown = math.MaxInt64, r.unknown+1
	}
	r.history = append(r.history, op)
}

// finish checks that the history is linearizable.
func (r *registers) finish() {
	r.stop()
	r.clients.Wait()
	r.t.Logf("%d reads and writes of registers, of which %d had no answer", len(r.history), r.unknown)
	if verdict := porcupine.CheckOperationsTimeout(registerModel, r.history, 5*time.Minute); verdict != porcupine.Ok || len(r.history) < 100 {
		r.t.Errorf("the check for linearizability says %s", verdict)
	}
}
