package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/connector/kafka"
	"github.com/weirstream/weir/flowengine/format/csv"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/partition"
)

// Settings are what a WITH list says, with defaults for the rest.
type Settings struct {
	Connector, Format, Path string
	RejectBad               bool
	Retention               time.Duration
	Kafka                   kafka.Config
	CSV                     csv.Options

	// Files only.
	Encoding, Compression string
	Watch, Settle         time.Duration
	ReadUnended           bool

	// Stored tables only.
	Strategy   stored.Strategy
	SplitBytes int64
	Buckets    int

	// Tables only.
	TimestampUnit          time.Duration
	MaxFuture, IdleTimeout time.Duration
	IdleAdvance            bool

	// Streaming tables only.
	Interval, TTL         time.Duration
	Partitions, Followers int
	Nodes                 []string

	// Flows only.
	RunKey       string
	RunRetention time.Duration
}

var defaults = Settings{
	Format: "json", Retention: 24 * time.Hour, MaxFuture: 10 * time.Minute, IdleTimeout: 10 * time.Second,
	Interval: time.Second, Partitions: partition.DefaultCount, Kafka: kafkaDefaults, RunRetention: 24 * time.Hour,
	Strategy: stored.Fixed, SplitBytes: defaultSplitBytes, Buckets: 1, Settle: 10 * time.Second,
}

const maxFollowers = 3

// role says whether options are a table's, a streaming table's or a flow's.
type role string

const (
	reading role = "CREATE TABLE"
	writing role = "CREATE STREAMING TABLE"
	flowing role = "CREATE FLOW"
	either  role = ""
)

// has reports whether a statement of this role takes the options of another.
func (r role) has(other role) bool {
	return other == either || other == r || r == flowing && other == writing
}

// An option's set function returns an error that completes "The value must be …".
type option struct {
	role    role
	summary string
	set     func(s *Settings, value string) error
}

var options = union(commonOptions, storedOptions, kafkaOptions, fileOptions, csvOptions)

func union(tables ...map[string]option) map[string]option {
	all := map[string]option{}
	for _, table := range tables {
		maps.Copy(all, table)
	}
	return all
}

var commonOptions = map[string]option{
	"connector": {
		either, "`'kafka'`, `'file'`, `'grpc'` on a cluster, or `'stdout'` for a sink. With none, a table is stored in the cluster.",
		func(s *Settings, v string) error { return chooseKey(&s.Connector, v, connectors) },
	},
	"format": {
		either, "`'json'`, which is the default, `'csv'`, or for a sink `'debezium_json'`.",
		func(s *Settings, v string) error { return chooseKey(&s.Format, v, formats) },
	},
	"key": {
		either, "The columns, with commas between, whose hash picks a row's partition in a `grpc` table or a `kafka` sink.",
		func(s *Settings, _ string) error { s.Kafka.Keyed = true; return nil }, // It is checked against the columns.
	},
	"retention": {
		either, "How long a `grpc` table keeps the rows that every pipeline has read: 24 hours by default. How long a stored streaming table keeps a row after its last change: for ever by default.",
		func(s *Settings, v string) error { return duration(&s.Retention, v, time.Second) },
	},
	"bad_data": {
		either, "`'fail'`, the default, stops at a bad row. `'reject'`, or `'drop'`, sets it aside.",
		func(s *Settings, v string) error {
			return choose(&s.RejectBad, v, map[string]bool{"fail": false, "reject": true, "drop": true})
		},
	},
	"timestamp.unit": {
		reading, "`'s'`, `'ms'`, `'us'` or `'ns'`, for timestamps that are numbers. By default their size tells.",
		func(s *Settings, v string) error {
			return choose(&s.TimestampUnit, v, map[string]time.Duration{"s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond})
		},
	},
	"max_future": {
		reading, "How far ahead of the clock an event time may be and still move the watermark. 10 minutes by default.",
		func(s *Settings, v string) error { return duration(&s.MaxFuture, v, 0) },
	},
	"idle_timeout": {
		reading, "How long a split that is caught up and silent holds the watermark back. 10 seconds by default. A file ends instead, unless it is watched.",
		func(s *Settings, v string) error { return duration(&s.IdleTimeout, v, time.Microsecond) },
	},
	"idle_advance": {
		reading, "With `'true'`, the watermark follows the clock while all splits are idle. `'false'` by default.",
		func(s *Settings, v string) error {
			return choose(&s.IdleAdvance, v, isTrue)
		},
	},
	"checkpoint.interval": {
		writing, "How often state is saved and rows are published. 1 second by default.",
		func(s *Settings, v string) error { return duration(&s.Interval, v, time.Microsecond) },
	},
	"state.ttl": {
		writing, "How long a join with no window keeps a row. For ever by default.",
		func(s *Settings, v string) error { return duration(&s.TTL, v, time.Microsecond) },
	},
	"followers": {
		either, fmt.Sprintf("On a cluster, how many other nodes keep a warm copy of each partition of a pipeline or a stored table, up to %d. None by default.", maxFollowers),
		func(s *Settings, v string) (err error) {
			if s.Followers, err = strconv.Atoi(v); err != nil || s.Followers < 0 || s.Followers > maxFollowers {
				return fmt.Errorf("a whole number from 0 to %d", maxFollowers)
			}
			return nil
		},
	},
	"nodes": {
		writing, "On a cluster, the only nodes that may run the pipeline: names, with commas between. Any by default, or with `''`.",
		func(s *Settings, v string) error {
			s.Nodes = strings.FieldsFunc(v, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
			return nil
		},
	},
	"run.key": {
		flowing, "The query's column whose value names the run that a row feeds. Required with `AS query`.",
		func(s *Settings, v string) error { s.RunKey = v; return nil }, // It is checked against the columns.
	},
	"run.retention": {
		flowing, "How long a run is remembered after it has ended. 1 day by default.",
		func(s *Settings, v string) error { return duration(&s.RunRetention, v, time.Second) },
	},
	"partitions": {
		either, fmt.Sprintf("Into how many parts a pipeline's state is divided (%d by default), a `grpc` table's rows (%d), and a stored table's (%d). Fixed by the first run.",
			partition.DefaultCount, defaultLogPartitions, stored.DefaultPartitions),
		func(s *Settings, v string) (err error) {
			if s.Partitions, err = strconv.Atoi(v); err != nil || s.Partitions < 1 || s.Partitions > partition.MaxCount {
				return fmt.Errorf("a whole number from 1 to %d", partition.MaxCount)
			}
			return nil
		},
	},
}

// OptionDoc describes an option. Of says which statements take it.
type OptionDoc struct{ Name, Of, Summary string }

// OptionReference describes the options that any table may have, in the order of their names.
func OptionReference() []OptionDoc { return describeOptions(union(commonOptions, storedOptions)) }

// KafkaReference does the same for those of the kafka connector.
func KafkaReference() []OptionDoc { return describeOptions(kafkaOptions) }

func describeOptions(options map[string]option) (docs []OptionDoc) {
	owners := map[role]string{reading: "Table", writing: "Streaming table", flowing: "Flow", either: "Both"}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		docs = append(docs, OptionDoc{name, owners[options[name].role], options[name].summary})
	}
	return docs
}

// optionNames returns the names of all options.
func optionNames() []string { return slices.Sorted(maps.Keys(options)) }

func choose[T any](to *T, value string, choices map[string]T) error {
	choice, ok := choices[strings.ToLower(value)]
	if !ok {
		return errors.New("'" + strings.Join(slices.Sorted(maps.Keys(choices)), "' or '") + "'")
	}
	*to = choice
	return nil
}

func chooseKey[T any](to *string, value string, choices map[string]T) error {
	*to = strings.ToLower(value)
	return choose(new(T), value, choices)
}

// MaxDuration bounds windows, delays and time options, far from any overflow.
const MaxDuration = 250 * 365 * 24 * time.Hour

// duration reads an interval; a month counts as thirty days.
func duration(to *time.Duration, value string, least time.Duration) error {
	interval, err := column.ParseInterval([]byte(value))
	if err != nil || interval.Hi < least.Microseconds() || interval.Hi > MaxDuration.Microseconds() {
		return fmt.Errorf("a length of time from %s to 250 years, such as '30 seconds' or '2 hours'", least)
	}
	*to = time.Duration(interval.Hi) * time.Microsecond
	return nil
}
