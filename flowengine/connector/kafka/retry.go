package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/internal/wait"
)

// startLimit is how long a pipeline that is starting waits for Kafka.
const startLimit = 8 * time.Second

var errNoAnswer = errors.New("no answer")

// remedies has the errors that waiting does not cure.
var remedies = map[*kerr.Error]string{
	kerr.SaslAuthenticationFailed:           "check the 'sasl.username' and 'sasl.password'",
	kerr.UnsupportedSaslMechanism:           "check the 'sasl.mechanism'",
	kerr.IllegalSaslState:                   "check the 'security.protocol'",
	kerr.TopicAuthorizationFailed:           "let this user at the topic",
	kerr.GroupAuthorizationFailed:           "let this user read the 'group.id' or, for a sink, the groups that begin with " + idPrefix,
	kerr.TransactionalIDAuthorizationFailed: "let this user write with the transactional ids that begin with " + idPrefix,
	kerr.ClusterAuthorizationFailed:         "give this user the permission",
	kerr.InvalidTopicException:              "check the 'topic'",
	kerr.InvalidTransactionTimeout:          "set a 'transaction.timeout' within the broker's transaction.max.timeout.ms",
	kerr.InvalidRecord:                      "if the topic is compacted, set its cleanup.policy to delete until the committed results that have no key are published",
	kerr.MessageTooLarge:                    "raise the topic's max.message.bytes",
	kerr.RecordListTooLarge:                 "raise the topic's segment.bytes",
	kerr.UnsupportedVersion:                 "use Kafka 2.5 or later",
}

// explain says where an error was met and what to do, and marks it as lasting or passing.
func (c *cluster) explain(err error) error {
	if err == nil {
		return nil
	}
	remedy, lasting := remedyFor(err)
	if remedy != "" {
		err = fmt.Errorf("%w\n  To go on, %s", err, remedy)
	}
	if err = fmt.Errorf("topic %s at %s: %w", c.Topic, strings.Join(c.Servers, ","), err); lasting {
		return fault.Lasting(err)
	}
	return fault.Passing(err)
}

func remedyFor(err error) (remedy string, lasting bool) {
	if code, ok := errors.AsType[*kerr.Error](err); ok && remedies[code] != "" {
		return remedies[code], true
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "give the broker's authority as 'ssl.ca.location', and reach it by a name that its certificate has", true
	} else if _, ok := errors.AsType[tls.RecordHeaderError](err); ok || strings.Contains(err.Error(), "tls alert record") {
		// One side speaks TLS. When it is the broker, franz-go says so only in words.
		return "check the 'security.protocol'", true
	} else if _, ok := errors.AsType[*kgo.ErrFirstReadEOF](err); ok {
		return "check the 'security.protocol', unless the broker is restarting", false
	} else if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "remote error" {
		return "check the 'ssl.certificate' and 'ssl.key' options", true
	} else if ok && failed.Op == "dial" {
		return "start the broker, or check the 'bootstrap.servers' and the addresses that the brokers advertise", false
	}
	if errors.Is(err, kerr.UnknownTopicOrPartition) || errors.Is(err, kerr.UnknownTopicID) {
		return "see whether the topic has been deleted", fault.IsLasting(err)
	}
	return "", fault.IsLasting(err)
}

func isLasting(err error) bool {
	_, lasting := remedyFor(err)
	return lasting
}

// wait tells the pipeline of a wait for Kafka, until over is called. why may return nil.
func (c *cluster) wait(why func() error) (over func()) {
	return c.host.Troubles.Wait(func() string { return "waiting for " + c.explain(c.cause(why())).Error() })
}

func unknown() error { return nil }

// cause returns err or, for want of one, the best that is known.
func (c *cluster) cause(err error) error {
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return err
	} else if refusal := c.refusal.Load(); refusal != nil && *refusal != nil {
		return *refusal
	}
	return errNoAnswer
}

// persist tries until it succeeds, the error is lasting, or ctx ends. A try that takes
// long because it is getting on calls progress.
func (c *cluster) persist(ctx context.Context, try func(progress func()) error) error {
	var last atomic.Pointer[error]
	last.Store(new(error))
	why := func() error { return *last.Load() }
	over := c.wait(why)
	defer func() { over() }()
	progress := func() {
		over()
		last.Store(new(error))
		over = c.wait(why)
	}
	for tries := 1; ; tries++ {
		err := try(progress)
		if err == nil || isLasting(err) {
			return c.explain(err)
		} else if ctx.Err() == nil {
			last.Store(&err)
		}
		if !wait.Sleep(ctx, backoff(tries)) {
			return c.explain(c.cause(why()))
		}
	}
}

// briefly persists for startLimit, on a client of its own.
func (c *cluster) briefly(ctx context.Context, try func(context.Context, *client) error) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	k, err := c.dial()
	if err != nil {
		return c.explain(err)
	}
	defer k.Close()
	return c.persist(ctx, func(func()) error { return try(ctx, k) })
}

var backoff = wait.Backoff{First: 20 * time.Millisecond, Last: time.Second}.After
