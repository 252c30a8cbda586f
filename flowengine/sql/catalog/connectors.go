package catalog

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/connector/file"
	"github.com/weirstream/weir/flowengine/connector/grpclog"
	"github.com/weirstream/weir/flowengine/connector/kafka"
	"github.com/weirstream/weir/flowengine/connector/stdout"
	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/format/jsonl"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/store"
)

// Host is what connectors and flows need of the process that runs them.
type Host struct {
	Files file.Files
	// Stdout is the process's one sink that prints.
	Stdout connector.Sink
	// Log and Submit reach the log of a grpc table, by its name.
	Log    func(table string) grpclog.Source
	Submit func(table string) grpclog.Submit
	// Rows are the cluster's stored tables.
	Rows stored.Rows
	// NewFind returns what looks rows up in one of them, for one thread.
	NewFind func(*stored.Table) operator.Find
	// Variable returns the value of one in the environment, if SQL may have it.
	Variable func(name string) (string, error)
	// Set has the code of the flows that this binary adds.
	Set extension.Set
	// Troubles is the pipeline's, and Peek says that it must leave no trace in its sources.
	Troubles *connector.Troubles
	Peek     bool
}

func (h Host) kafka() kafka.Host {
	return kafka.Host{Variable: h.Variable, ReadFile: h.Files.ReadSmall, Troubles: h.Troubles}
}

type connectorKind struct {
	// options are those that not every connector has.
	options []string
	check   func(optionList, Settings) error                       // nil if any go together
	source  func(t *Table, wanted []bool, h Host) connector.Source // nil if it cannot be read
	sink    func(name string, s Settings, fields []column.Field, h Host) connector.Sink
}

var connectors = map[string]connectorKind{
	"file": {
		options: append(slices.Collect(maps.Keys(fileOptions)), "compression"),
		check:   checkFile,
		source:  fileSource,
		sink: func(_ string, s Settings, fields []column.Field, h Host) connector.Sink {
			return file.NewSink(h.Files, s.Path, s.FileOutput(fields))
		},
	},
	"grpc": {
		options: []string{"key", "retention"},
		source:  func(t *Table, _ []bool, h Host) connector.Source { return h.Log(t.Name) },
		sink: func(name string, _ Settings, _ []column.Field, h Host) connector.Sink {
			return grpclog.NewSink(h.Submit(name))
		},
	},
	"kafka": {
		options: append(slices.Collect(maps.Keys(kafkaOptions)), "key"),
		check:   checkKafka,
		source: func(t *Table, wanted []bool, h Host) connector.Source {
			return kafka.NewSource(t.Kafka, h.kafka(), kafka.Reading{
				IdleTimeout: t.IdleTimeout, Envelopes: len(t.wantedMetadata(wanted)) > 0, KeepBreaks: formats[t.Format].framing != nil, Peek: h.Peek,
			})
		},
		sink: func(name string, s Settings, _ []column.Field, h Host) connector.Sink {
			return kafka.NewSink(s.Kafka, h.kafka(), Fold(name))
		},
	},
	"stdout": {sink: func(_ string, s Settings, fields []column.Field, h Host) connector.Sink {
		return stdout.WithHeader(h.Stdout, s.FileOutput(fields).Header)
	}},
}

// Debezium is the format in which each result says what it replaces.
const Debezium = "debezium_json"

type formatKind struct {
	extension string
	// decoder is nil if it cannot be read.
	decoder func(s Settings, fields []column.Field, wanted []bool) format.Decoder
	encoder func(s Settings, fields []column.Field) format.Encoder
	// framing and header are nil if a file is only its rows, one a line.
	framing func(s Settings, fields []column.Field) connector.Framing
	header  func(s Settings, fields []column.Field) []byte
}

var formats = map[string]formatKind{
	Debezium: {extension: "json", encoder: jsonEncoder},
	"csv":    csvFormat,
	"json": {
		extension: "json",
		decoder: func(s Settings, fields []column.Field, wanted []bool) format.Decoder {
			return jsonl.NewDecoder(fields, wanted, jsonl.Options{TimestampUnit: s.TimestampUnit})
		},
		encoder: jsonEncoder,
	},
}

func jsonEncoder(_ Settings, fields []column.Field) format.Encoder { return jsonl.NewEncoder(fields) }

func checkConnector(script *syntax.Script, name syntax.Name, list []syntax.Option, s Settings, r role) error {
	if s.IsStored() {
		return checkStored(script, name, list, s, r)
	}
	kind, at := connectors[s.Connector], list[indexOption(list, "connector")].Value
	switch {
	case r == reading && kind.source == nil:
		return script.Errorf(at, "it goes in the WITH of a CREATE STREAMING TABLE", "the %s connector cannot be read", s.Connector)
	case r == reading && formats[s.Format].decoder == nil:
		return script.Errorf(list[indexOption(list, "format")].Value, "read it as 'json', with columns for before, after and op", "the format %s can only be written, since a query cannot take a row back", s.Format)
	case s.Connector == "grpc" && s.Format != "json":
		return script.Errorf(list[indexOption(list, "format")].Value, "remove it", "a grpc table holds JSON lines")
	case r == reading && s.Connector == "kafka" && indexOption(list, "key") >= 0:
		return script.Errorf(list[indexOption(list, "key")].Key, "to read keys, declare a column as VARCHAR METADATA FROM 'key'", "only a kafka sink has a 'key'")
	case r == reading && s.Connector != "grpc" && indexOption(list, "partitions") >= 0:
		return script.Errorf(list[indexOption(list, "partitions")].Key, "move it to "+string(writing), "a %s table has no 'partitions'", s.Connector)
	}
	for _, o := range list {
		if key := Fold(o.Key.Text); storedOptions[key].set != nil {
			return script.Errorf(o.Key, "remove it, or the 'connector'", "only a stored table has '%s'", o.Key.Text)
		} else if !takes(s.Connector, key) && owners(key) != nil {
			return script.Errorf(o.Key, "remove it, or use 'connector' = '"+owners(key)[0]+"'", "the %s connector has no '%s'", s.Connector, o.Key.Text)
		}
	}
	if err := checkCSV(optionList{script, list}, s); err != nil || kind.check == nil {
		return err
	}
	return kind.check(optionList{script, list}, s)
}

// owners returns the connectors that have an option, or nil if all do.
func owners(option string) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(connectors)) {
		if slices.Contains(connectors[name].options, option) {
			names = append(names, name)
		}
	}
	return names
}

// takes reports whether a connector, which is empty for a stored table, has an option.
func takes(connector, option string) bool {
	if storedOptions[option].set != nil || option == "retention" && connector == "" {
		return connector == ""
	}
	if csvOptions[option].set != nil {
		return connector != "" && connector != "grpc"
	}
	return owners(option) == nil || slices.Contains(owners(option), connector)
}

// optionList is some options, in their script.
type optionList struct {
	script *syntax.Script
	list   []syntax.Option
}

// needs refuses the first option with a prefix that is not empty, unless what it needs is met.
func (l optionList) needs(prefix string, met bool, what string) error {
	for _, o := range l.list {
		if !met && strings.HasPrefix(Fold(o.Key.Text), prefix) && o.Value.Text != "" {
			return l.script.Errorf(o.Key, "write that in the same WITH", "this '%s' needs %s", o.Key.Text, what)
		}
	}
	return nil
}

// Place says where the rows are. Pointing a pipeline at another place makes it
// another pipeline, since its positions and its output would no longer be its own.
func (s Settings) Place() string {
	if s.Kafka.Topic != "" {
		// Brokers change their addresses. The topic's id, which positions have, tells clusters apart.
		return fmt.Sprintf("%s %q", s.Connector, s.Kafka.Topic)
	}
	if s.Path == "" {
		return s.Connector
	} else if store.IsS3(s.Path) {
		return fmt.Sprintf("%s %q", s.Connector, strings.TrimSuffix(s.Path, "/"))
	}
	return fmt.Sprintf("%s %q", s.Connector, filepath.ToSlash(filepath.Clean(s.Path)))
}

// Source returns a table's connector, for a query that reads some of its columns.
func (t *Table) Source(h Host, wanted []bool) connector.Source {
	return connectors[t.Connector].source(t, wanted, h)
}

// Sink returns a streaming table's connector.
func (s *Streaming) Sink(h Host, fields []column.Field) connector.Sink {
	return connectors[s.Connector].sink(s.Name.Text, s.Settings, fields, h)
}

// NewEncoder returns an encoder of a streaming table's rows.
func (s *Streaming) NewEncoder(fields []column.Field) format.Encoder {
	return formats[s.Format].encoder(s.Settings, fields)
}
