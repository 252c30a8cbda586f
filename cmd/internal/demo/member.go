package demo

import (
	"fmt"
	"os"
	"runtime"

	"github.com/gofrs/flock"
)

const freePort = "127.0.0.1:0"

// Member is this process as a server of a demo, whether the demo or its user started it.
type Member struct {
	// Flags has values for the server's flags, by name.
	Flags map[string]string

	dir Dir
	// writing is a node's share of nodesLock. A router has none.
	writing *flock.Flock
}

// JoinAsRouter makes this process a router of the demo.
func (d Dir) JoinAsRouter() (*Member, error) {
	etcd, err := os.ReadFile(d.path(etcdFile))
	if err != nil || d.ended() {
		return nil, d.notRunning()
	}
	return &Member{dir: d, Flags: map[string]string{"etcd": string(etcd), "listen": freePort, "http": freePort, "pg": freePort, "memory": "1GiB"}}, nil
}

// JoinAsNode makes this process a node of the demo.
func (d Dir) JoinAsNode(name string) (*Member, error) {
	writing := d.lock(nodesLock)
	if writing.RLock() != nil {
		return nil, d.notRunning()
	}
	m, err := d.JoinAsRouter()
	if err != nil {
		_ = writing.Close() // The process is about to end.
		return nil, err
	}
	m.writing = writing
	m.Flags["gossip"], m.Flags["store"], m.Flags["data-dir"] = freePort, d.path("store"), d.path("node-"+name)
	return m, nil
}

func (d Dir) notRunning() error {
	return fmt.Errorf("no demo is running in %s: start weir demo, and use the --demo that it prints", d)
}

// AwaitEnd returns once the demo has ended. The process must then exit at once.
func (m *Member) AwaitEnd() {
	// A demo that ends in good order kills its router first. After any other end, the
	// router is the one to tidy up, since it writes nothing.
	if m.dir.lock(demoLock).RLock() == nil && m.writing == nil {
		_ = m.dir.remove() // The next demo tries again.
	}
	runtime.KeepAlive(m.writing) // The garbage collector would unlock it.
}
