// Package kafka is the 'kafka' connector: a topic as a source in which each partition is
// a split, and as a sink that publishes each epoch in a transaction. It joins no consumer
// group, since Weir assigns the splits and checkpoints their offsets.
package kafka

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirstream/weir/flowengine/connector"
)

// Config is what a table's options say.
type Config struct {
	Servers []string
	Topic   string
	Security

	// Sources only.
	Startup Startup
	// Since is where FromTimestamp starts.
	Since time.Time
	Group string
	// SkipLost has a source go on past offsets that are gone.
	SkipLost bool

	// Sinks only.
	Keyed, AtLeastOnce bool
	Compression        kgo.CompressionCodec
	TransactionTimeout time.Duration
	Unconfirmed        Verdict
}

// SameTopic reports whether two are seen to name one topic of one cluster.
func (c Config) SameTopic(other Config) bool {
	return c.Topic == other.Topic && slices.ContainsFunc(c.Servers, func(server string) bool { return slices.Contains(other.Servers, server) })
}

// Compressions are those that a sink can write, by name.
var Compressions = map[string]kgo.CompressionCodec{
	"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
	"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

// Host is what the connector needs of its process.
type Host struct {
	// Variable returns the value of one in the environment, if SQL may have it.
	Variable func(name string) (string, error)
	ReadFile func(path string) ([]byte, error)
	Troubles *connector.Troubles
}
