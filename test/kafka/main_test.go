//go:build unix

// Package kafka_test runs real Weir processes against a Kafka broker, and kills, pauses,
// starves and misfeeds them.
package kafka_test

import (
	"flag"
	"testing"

	"github.com/weirstream/weir/test/internal/broker"
	"github.com/weirstream/weir/test/internal/weir"
)

func TestMain(m *testing.M) {
	// Most of these tests wait for checkpoints and timeouts, and not for a core.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	defer broker.StopShared()
	weir.Main(m)
}
