//go:build unix

package broker

import (
	"net/netip"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/test/internal/cluster"
)

// fake is one run of kfake, which has only the plaintext listener.
type fake struct {
	cluster *kfake.Cluster
	// wake is nil unless it is paused.
	wake func()
}

func startFake(t testing.TB, dir, address string) *fake {
	t.Helper()
	port := int(netip.MustParseAddrPort(address).Port())
	c, err := kfake.NewCluster(kfake.Ports(port), kfake.DataDir(dir), kfake.DefaultNumPartitions(1),
		kfake.BrokerConfigs(map[string]string{"log.retention.ms": "-1", "log.cleaner.backoff.ms": "250"}))
	cluster.Must(t, err)
	return &fake{cluster: c}
}

func (*fake) failure() error { return nil }

func (*fake) log() string { return "" }

// pause blocks the one goroutine that serves all requests.
func (f *fake) pause() {
	woken := make(chan struct{})
	f.wake = sync.OnceFunc(func() { close(woken) })
	f.cluster.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		<-woken
		f.cluster.DropControl()
		return nil, nil, false
	})
}

func (f *fake) resume() {
	if f.wake != nil {
		f.wake()
		f.wake = nil
	}
}

func (f *fake) kill() {
	f.resume()
	f.cluster.Close()
}
