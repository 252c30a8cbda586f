package catalog

import (
	"fmt"
	"path/filepath"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/connector/file"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/format/jsonl"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

type connectorKind struct {
	hasPath bool
	source  func(Settings) connector.Source // nil if it cannot be read
	sink    func(s Settings, stdout connector.Sink) connector.Sink
}

var connectors = map[string]connectorKind{
	"file": {
		hasPath: true,
		source:  func(s Settings) connector.Source { return file.Source{Path: s.Path} },
		sink:    func(s Settings, _ connector.Sink) connector.Sink { return file.NewSink(s.Path, s.Format) },
	},
	"stdout": {sink: func(_ Settings, stdout connector.Sink) connector.Sink { return stdout }},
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
	case kind.hasPath && s.Path == "":
		return script.Errorf(at, "add 'path' = '…'", "the %s connector needs a 'path'", s.Connector)
	case !kind.hasPath && s.Path != "":
		return script.Errorf(list[indexOption(list, "path")].Key, "remove it, or use 'connector' = 'file'", "the %s connector has no 'path'", s.Connector)
	default:
		return nil
	}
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
func (t *Table) Source() connector.Source { return connectors[t.Connector].source(t.Settings) }

// NewDecoder returns a decoder of some of a table's columns.
func (t *Table) NewDecoder(wanted []bool) format.Decoder {
	return formats[t.Format].decoder(t.Settings, t.Fields, wanted)
}

// Reads reports whether the table would take files written to dir for its rows.
func (t *Table) Reads(dir string) bool { return t.Path != "" && dir != "" && file.Reads(t.Path, dir) }

// Sink returns a streaming table's connector, given the process's one stdout.
func (s *Streaming) Sink(stdout connector.Sink) connector.Sink {
	return connectors[s.Connector].sink(s.Settings, stdout)
}

// NewEncoder returns an encoder of a streaming table's rows.
func (s *Streaming) NewEncoder(fields []column.Field) format.Encoder {
	return formats[s.Format].encoder(fields)
}
