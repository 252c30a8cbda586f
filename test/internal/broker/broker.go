//go:build unix

// Package broker runs a Kafka broker on loopback for tests and benchmarks, fills and reads its
// topics, and holds up chosen requests to it. It knows nothing of Weir.
//
// The broker is Apache Kafka if WEIR_TEST_KAFKA names a directory of its jars, which pom.xml
// fetches, as it must when CI is true. Otherwise it is kfake, inside this process.
package broker

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirstream/weir/test/internal/cluster"
)

const jarsVariable = "WEIR_TEST_KAFKA"

// server is one run of a broker.
type server interface {
	// failure says why it has exited, and is nil while it runs.
	failure() error
	log() string
	pause()
	resume()
	kill()
}

// Broker is a Kafka cluster of one. It creates a topic only when asked by CreateTopics.
type Broker struct {
	// Address is that of the plaintext listener. All addresses stay the same from run to run.
	Address string

	dir     string
	apache  *apache // nil for kfake
	running server  // nil while it is stopped
}

// Start returns a broker of the test's own, which answers, and is killed when the test ends.
// A real one is held to some features' older levels, such as transaction.version=0.
func Start(t testing.TB, features ...string) *Broker {
	t.Helper()
	b := &Broker{dir: t.TempDir()}
	t.Cleanup(b.Kill)
	b.create(t, features)
	return b
}

var shared struct {
	once   sync.Once
	broker Broker
	up     bool
}

// Shared returns one broker to all of a package's tests, which must neither kill nor pause it.
// The first call starts it. TestMain must defer StopShared.
func Shared(t testing.TB) *Broker {
	t.Helper()
	shared.once.Do(func() {
		var err error
		shared.broker.dir, err = os.MkdirTemp("", "weir-broker-")
		cluster.Must(t, err)
		shared.broker.create(t, nil)
		shared.up = true
	})
	if !shared.up {
		t.Fatal("the shared broker did not start: the first test to fail says why")
	}
	return &shared.broker
}

// StopShared kills the shared broker, if there is one, and deletes its data.
func StopShared() {
	shared.broker.Kill()
	_ = os.RemoveAll(shared.broker.dir) // The tests' verdict stands either way.
}

func (b *Broker) create(t testing.TB, features []string) {
	t.Helper()
	b.Address = cluster.UnusedAddress(t)
	jars := os.Getenv(jarsVariable)
	if found, _ := filepath.Glob(filepath.Join(jars, "kafka_*.jar")); jars != "" && len(found) > 0 { // No match is no jar.
		b.apache = formatApache(t, jars, b.dir, b.Address, features)
	} else if os.Getenv("CI") == "true" {
		t.Fatalf("%s names no directory with Kafka's jars: test/internal/broker/pom.xml fetches them", jarsVariable)
	}
	b.Restart(t)
}

// Real reports whether the broker is Apache Kafka.
func (b *Broker) Real() bool { return b.apache != nil }

// NeedReal skips the test if the broker is kfake.
func (b *Broker) NeedReal(t testing.TB) {
	t.Helper()
	if !b.Real() {
		cluster.Missing(t, "it needs Apache Kafka, whose jars "+jarsVariable+" names")
	}
}

// Pid returns the process id of a real broker that is running, and otherwise 0.
func (b *Broker) Pid() int {
	if process, ok := b.running.(*jvm); ok {
		return process.command.Process.Pid
	}
	return 0
}

// Restart kills the broker if it is running, and starts it with the data that it had.
func (b *Broker) Restart(t testing.TB) {
	t.Helper()
	b.Kill()
	if b.Real() {
		b.running = b.apache.start(t)
	} else {
		b.running = startFake(t, b.dir, b.Address)
	}
	cluster.Eventually(t, func() error {
		cluster.Must(t, b.running.failure())
		if err := b.ready(t.Context()); err != nil {
			return fmt.Errorf("the broker is not ready: %w\n%s", err, b.running.log())
		}
		return nil
	})
}

// ready has the broker make and load its internal topics, so that no test waits for them.
func (b *Broker) ready(ctx context.Context) error {
	const id = "broker-ready"
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	client, err := kgo.NewClient(kgo.SeedBrokers(b.Address), kgo.TransactionalID(id), kgo.RetryBackoffFn(backoff))
	if err != nil {
		return err
	}
	defer client.Close()
	if _, err := kadm.NewClient(client).DescribeGroups(ctx, id); err != nil {
		return err
	}
	_, _, err = client.ProducerID(ctx)
	return err
}

func backoff(int) time.Duration { return 50 * time.Millisecond }

// Kill is kill -9. It returns once the broker has gone.
func (b *Broker) Kill() {
	if b.running != nil {
		b.running.kill()
		b.running = nil
	}
}

// Pause has the broker keep its connections and answer nothing, until Resume.
func (b *Broker) Pause() { b.running.pause() }

// Resume ends a Pause.
func (b *Broker) Resume() { b.running.resume() }
