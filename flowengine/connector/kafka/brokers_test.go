package kafka_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
	"go.uber.org/goleak"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/connector/kafka"
	"github.com/weirstream/weir/internal/fault"
)

// These tests are for what one real broker cannot show: several brokers, older ones, and
// permissions. The rest are under test/kafka.

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, options ...kfake.Opt) (*kfake.Cluster, kafka.Config) {
	t.Helper()
	brokers, err := kfake.NewCluster(append(options, kfake.NumBrokers(3), kfake.SeedTopics(6, "t"))...)
	must(t, err)
	t.Cleanup(brokers.Close)
	return brokers, kafka.Config{Servers: brokers.ListenAddrs(), Topic: "t", Compression: kafka.Compressions["none"], TransactionTimeout: time.Minute}
}

func host() kafka.Host { return kafka.Host{Troubles: new(connector.Troubles)} }

// stage returns the receipt of an epoch with ten rows, which are numbered on from the last epoch's.
func stage(t *testing.T, w connector.Writer, epoch int) [][]byte {
	t.Helper()
	var rows connector.Rows
	for n := 10 * epoch; n < 10*epoch+10; n++ {
		rows.Lines, rows.Keys = fmt.Appendf(rows.Lines, "%04d\n", n), append(rows.Keys, fmt.Append(nil, n))
	}
	_, err := w.Write(rows)
	must(t, err)
	staged, err := w.Stage()
	must(t, err)
	receipt, err := staged()
	must(t, err)
	return [][]byte{receipt}
}

func join(t *testing.T, config kafka.Config) *kafka.Sink {
	t.Helper()
	sink := kafka.NewSink(config, host(), "p")
	t.Cleanup(func() { must(t, sink.Close()) })
	must(t, sink.Join(t.Context(), connector.Run{Incarnation: "i"}))
	return sink
}

// follow reads a topic. drain returns its lines so far, sorted, once every split is silent.
func follow(t *testing.T, config kafka.Config) (drain func() []string) {
	t.Helper()
	source := kafka.NewSource(config, host(), kafka.Reading{IdleTimeout: 20 * time.Millisecond})
	splits, err := source.Open(nil)
	must(t, err)
	for i, listed := range splits {
		splits[i], err = source.Resume(listed.Name(), listed.Position())
		must(t, err)
		t.Cleanup(func() { must(t, splits[i].Close()) })
	}
	var lines []string
	return func() []string {
		for _, split := range splits {
			woken := make(chan struct{}, 1)
			for {
				chunk, err := split.Read(nil, 7, raise(woken))
				must(t, err)
				if lines = append(lines, strings.Fields(string(chunk.Data))...); len(chunk.Data) > 0 {
					continue
				} else if !chunk.Unsure {
					break
				}
				select {
				case <-woken:
				case <-time.After(time.Minute):
					t.Fatalf("%s was never woken", split.Name())
				}
			}
		}
		slices.Sort(lines)
		return lines
	}
}

func raise(c chan struct{}) func() {
	return func() {
		select {
		case c <- struct{}{}:
		default:
		}
	}
}

func wantNumbers(t *testing.T, drain func() []string, count int) {
	t.Helper()
	got := drain()
	for deadline := time.Now().Add(time.Minute); len(got) < count && time.Now().Before(deadline); got = drain() {
		time.Sleep(10 * time.Millisecond)
	}
	for n, line := range got {
		if line != fmt.Sprintf("%04d", n) {
			t.Fatalf("line %d is %s", n, line)
		}
	}
	if len(got) != count {
		t.Fatalf("there are %d lines, want %d", len(got), count)
	}
}

func TestEachRowComesOnceWhileLeadersMoveAndASecondPublisherRepeatsIt(t *testing.T) {
	for name, versions := range map[string]*kversion.Versions{"latest": kversion.Stable(), "3.6": kversion.V3_6_0(), "2.5": kversion.V2_5_0()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			brokers, config := start(t, kfake.MaxVersions(versions))
			drain, sink := follow(t, config), join(t, config)
			w := sink.NewWriter()
			for epoch := range 6 {
				receipts := stage(t, w, epoch)
				publishers := []*kafka.Sink{sink, kafka.NewSink(config, host(), "p")}
				if epoch%2 == 1 {
					slices.Reverse(publishers)
				}
				for _, p := range publishers {
					must(t, p.Publish(t.Context(), receipts))
				}
				wantNumbers(t, drain, 10*epoch+10)
				brokers.ShufflePartitionLeaders()
				brokers.RehashCoordinators()
			}
			wantNumbers(t, follow(t, config), 60)
		})
	}
}

func TestAPublisherThatIsBehindTheMarkerSendsNothing(t *testing.T) {
	_, config := start(t)
	sink := join(t, config)
	w := sink.NewWriter()
	old := stage(t, w, 0)
	must(t, sink.Publish(t.Context(), [][]byte{slices.Clone(old[0])}))
	must(t, sink.Publish(t.Context(), stage(t, w, 1)))

	late := kafka.NewSink(config, host(), "p")
	for _, err := range []error{late.Publish(t.Context(), old), late.Check(connector.Run{Incarnation: "i", Attempt: 1, Epoch: 1})} {
		if !fault.IsLasting(err) || !strings.Contains(err.Error(), "it is an old copy") {
			t.Errorf("got %v", err)
		}
	}
	must(t, sink.Publish(t.Context(), stage(t, w, 2)))
	wantNumbers(t, follow(t, config), 30)
}

func TestAnEpochThatKeepsOutlastingItsTransactionStops(t *testing.T) {
	brokers, config := start(t)
	config.TransactionTimeout = time.Millisecond
	brokers.ControlKey(kmsg.EndTxn.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		brokers.KeepControl()
		brokers.SleepControl(func() { time.Sleep(2 * config.TransactionTimeout) })
		response := r.ResponseKind().(*kmsg.EndTxnResponse)
		response.ErrorCode = kerr.InvalidProducerEpoch.Code
		return response, nil, true
	})
	sink := join(t, config)
	if err := sink.Publish(t.Context(), stage(t, sink.NewWriter(), 0)); !fault.IsLasting(err) || !strings.Contains(err.Error(), "raise the 'transaction.timeout'") {
		t.Errorf("got %v", err)
	}
}

func TestTheDocumentedPermissionsAreEnoughAndAMissingOneIsNamed(t *testing.T) {
	allow := func(resource kmsg.ACLResourceType, name string, operation kmsg.ACLOperation) kfake.ACL {
		return kfake.ACL{Resource: resource, Name: name, Pattern: kmsg.ACLResourcePatternTypePrefixed, Operation: operation, Allow: true}
	}
	needed := []kfake.ACL{
		allow(kmsg.ACLResourceTypeTopic, "t", kmsg.ACLOperationWrite), allow(kmsg.ACLResourceTypeTopic, "t", kmsg.ACLOperationRead),
		allow(kmsg.ACLResourceTypeGroup, "weir-", kmsg.ACLOperationRead), allow(kmsg.ACLResourceTypeTransactionalId, "weir-", kmsg.ACLOperationWrite),
	}
	_, config := start(t, kfake.EnableSASL(), kfake.EnableACLs(),
		kfake.User("PLAIN", "all", "p", needed...), kfake.User("PLAIN", "some", "p", needed[:3]...))
	publish := func(user kafka.Secret) error {
		config.Security = kafka.Security{SASL: true, Mechanism: "plain", Username: user, Password: "p"}
		sink := join(t, config)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		return sink.Publish(ctx, stage(t, sink.NewWriter(), 0))
	}
	if err := publish("some"); !fault.IsLasting(err) || !strings.Contains(err.Error(), "transactional ids that begin with weir-") {
		t.Errorf("got %v", err)
	}
	must(t, publish("all"))
	wantNumbers(t, follow(t, config), 10)

	config.Topic = "other"
	if err := kafka.NewSink(config, host(), "p").Check(connector.Run{}); !fault.IsLasting(err) {
		t.Errorf("a topic that the user may not see gives %v", err)
	}
}

func TestACopyOfACheckpointDoesNotTakeAnothersEpochForItsOwn(t *testing.T) {
	_, config := start(t)
	original, copied := join(t, config), join(t, config)
	published, other := stage(t, original.NewWriter(), 0), stage(t, copied.NewWriter(), 1)
	must(t, original.Publish(t.Context(), published))
	if err := copied.Publish(t.Context(), other); !fault.IsLasting(err) || !strings.Contains(err.Error(), "with other rows") {
		t.Errorf("the copy's first epoch ended with %v", err)
	}
}
