package catalog

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/connector/file"
	"github.com/weirstream/weir/flowengine/connector/grpclog"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/format/jsonl"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/rowlog"
)

// Host is what connectors need of the process that runs them.
type Host struct {
	Files file.Files
	// Stdout is the process's one sink that prints.
	Stdout connector.Sink
	// Reader and Submit reach the log of a grpc table, by its name.
	Reader func(table string) *rowlog.Reader
	Submit func(table string) grpclog.Submit
}

type connectorKind struct {
	// options are those that only this connector has.
	options []string
	source  func(name string, s Settings, h Host) connector.Source // nil if it cannot be read
	sink    func(name string, s Settings, h Host) connector.Sink
}

var connectors = map[string]connectorKind{
	"file": {
		options: []string{"path"},
		source:  func(_ string, s Settings, h Host) connector.Source { return file.Source{Files: h.Files, Path: s.Path} },
		sink:    func(_ string, s Settings, h Host) connector.Sink { return file.NewSink(h.Files, s.Path, s.Format) },
	},
	"grpc": {
		options: []string{"key", "retention"},
		source: func(name string, _ Settings, h Host) connector.Source {
			return grpclog.Source{Table: name, Reader: h.Reader(name)}
		},
		sink: func(name string, _ Settings, h Host) connector.Sink { return grpclog.NewSink(h.Submit(name)) },
	},
	"stdout": {sink: func(_ string, _ Settings, h Host) connector.Sink { return h.Stdout }},
}

type formatKind struct {
	decoder func(s Settings, fields []column.Field, wanted []bool) format.Decoder
	encoder func(fields []column.Field) format.Encoder
}

var formats = map[string]formatKind{
	"json": {
		decoder: func(s Settings, fields []column.Field, wanted []bool) format.Decoder {
			return jsonl.NewDecoder(fields, wanted, jsonl.Options{TimestampUnit: s.TimestampUnit})
		},
		encoder: func(fields []column.Field) format.Encoder { return jsonl.NewEncoder(fields) },
	},
}

func checkConnector(script *syntax.Script, name syntax.Name, list []syntax.Option, s Settings, r role) error {
	example := map[role]string{reading: "'connector' = 'file', 'path' = 'data.json'", writing: "'connector' = 'stdout'"}[r]
	if s.Connector == "" {
		return script.Errorf(name, "add WITH ("+example+")", "%s has no 'connector'", name.Text)
	}
	kind, at := connectors[s.Connector], list[indexOption(list, "connector")].Value
	switch {
	case r == reading && kind.source == nil:
		return script.Errorf(at, "it goes in the WITH of a CREATE STREAMING TABLE", "the %s connector cannot be read", s.Connector)
	case s.Connector == "file" && s.Path == "":
		return script.Errorf(at, "add 'path' = '…'", "the %s connector needs a 'path'", s.Connector)
	case r == reading && s.Connector != "grpc" && indexOption(list, "partitions") >= 0:
		return script.Errorf(list[indexOption(list, "partitions")].Key, "move it to "+string(writing), "a %s table has no 'partitions'", s.Connector)
	}
	for _, o := range list {
		for other, kind := range connectors {
			if other != s.Connector && slices.Contains(kind.options, Fold(o.Key.Text)) {
				return script.Errorf(o.Key, "remove it, or use 'connector' = '"+other+"'", "the %s connector has no '%s'", s.Connector, o.Key.Text)
			}
		}
	}
	return nil
}

// Place says where the rows are. Pointing a pipeline at another place makes it
// another pipeline, since its positions and its output would no longer be its own.
func (s Settings) Place() string {
	if s.Path == "" {
		return s.Connector
	}
	return fmt.Sprintf("%s %q", s.Connector, filepath.ToSlash(filepath.Clean(s.Path)))
}

// Source returns a table's connector.
func (t *Table) Source(h Host) connector.Source {
	return connectors[t.Connector].source(t.Name, t.Settings, h)
}

// NewDecoder returns a decoder of some of a table's columns.
func (t *Table) NewDecoder(wanted []bool) format.Decoder {
	return formats[t.Format].decoder(t.Settings, t.Fields, wanted)
}

// Sink returns a streaming table's connector.
func (s *Streaming) Sink(h Host) connector.Sink {
	return connectors[s.Connector].sink(s.Name.Text, s.Settings, h)
}

// NewEncoder returns an encoder of a streaming table's rows.
func (s *Streaming) NewEncoder(fields []column.Field) format.Encoder {
	return formats[s.Format].encoder(fields)
}
