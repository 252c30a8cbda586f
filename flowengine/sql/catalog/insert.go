package catalog

import (
	"errors"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
)

// pipelineOptions say how a streaming table runs. Its others describe its sink.
var pipelineOptions = []string{"bad_data", "checkpoint.interval", "followers", "nodes", "partitions", "state.ttl"}

func isPipelineOption(o syntax.Option) bool {
	return slices.Contains(pipelineOptions, Fold(o.Key.Text))
}

func valueOf(list []syntax.Option, key string) string {
	if i := indexOption(list, key); i >= 0 {
		return Fold(list[i].Value.Text)
	}
	return ""
}

// placedAt returns options from another script, so that errors in them point at a name.
func placedAt(list []syntax.Option, at syntax.Name) []syntax.Option {
	list = slices.Clone(list)
	for i := range list {
		list[i].Key.Span, list[i].Value.Span = at.Span, at.Span
	}
	return list
}

// forReading returns a table's options, less those that only matter when it is written.
func forReading(list []syntax.Option) []syntax.Option {
	connector := valueOf(list, "connector")
	return slices.DeleteFunc(slices.Clone(list), func(o syntax.Option) bool {
		key := Fold(o.Key.Text)
		return connector != "" && (options[key].role == writing && !isPipelineOption(o) || key == "key" && connector == "kafka")
	})
}

// forWriting returns the options that a table gives to the sink of an INSERT.
func (t *Table) forWriting() []syntax.Option {
	list := slices.DeleteFunc(slices.Clone(t.create.Options), func(o syntax.Option) bool { return options[Fold(o.Key.Text)].role == reading })
	if key := t.create.PrimaryKey; key != nil && valueOf(list, "connector") == "kafka" {
		var names []string
		for _, name := range key.Columns {
			names = append(names, name.Text)
		}
		list = append(list, syntax.Option{Key: syntax.Name{Span: key.Span, Text: "key"}, Value: syntax.Name{Span: key.Span, Text: strings.Join(names, ", ")}})
	}
	return list
}

// isSink reports whether the options show that the table is meant to be written.
func (t *Table) isSink() bool {
	list := t.create.Options
	kind, known := connectors[valueOf(list, "connector")]
	format, given := formats[valueOf(list, "format")]
	return known && (kind.source == nil || given && format.decoder == nil || len(forReading(list)) < len(list) || t.hasMessageKey())
}

func (t *Table) hasMessageKey() bool {
	return t.create.PrimaryKey != nil && valueOf(t.create.Options, "connector") == "kafka"
}

// setOptions finds the Settings. That a sink cannot be read is an error only when a query tries to.
func (t *Table) setOptions() (err error) {
	name, list := t.create.Name, t.create.Options
	if t.Settings, err = parseOptions(t.script, name, forReading(list), reading); !t.isSink() {
		return err
	}
	if i := slices.IndexFunc(list, func(o syntax.Option) bool { return isPipelineOption(o) && Fold(o.Key.Text) != "bad_data" }); i >= 0 {
		return t.script.Errorf(list[i].Key, "write CREATE STREAMING TABLE name WITH (…) AS INSERT INTO "+t.Name+" …", "%q is an option of a pipeline, and not of its sink", list[i].Key.Text)
	}
	if t.unreadable, _ = errors.AsType[*syntax.Error](err); t.hasMessageKey() {
		if i := indexOption(list, "key"); i >= 0 {
			return t.script.Errorf(list[i].Key, "remove one of the two", "%s has both a 'key' and a PRIMARY KEY", t.Name)
		}
		t.unreadable = t.script.Errorf(name, "to read its messages as they come, declare the topic again with no key", "its PRIMARY KEY makes it a topic of upserts, and a query cannot take a row back")
	}
	written, err := parseOptions(t.script, name, t.forWriting(), writing)
	if err != nil {
		return err
	} else if t.unreadable != nil {
		t.Settings = written
	}
	_, err = t.keyColumns(t.forWriting())
	return err
}

// CheckReadable refuses a table that is only a sink.
func (t *Table) CheckReadable(script *syntax.Script, name syntax.Name) error {
	if t.unreadable == nil {
		return nil
	}
	return script.Errorf(name, t.unreadable.Hint, "%s is only a sink: %s", t.Name, t.unreadable.Summary()).Coded(sqlstate.WrongObjectType)
}

// Writing returns the streaming table of an INSERT, as one that writes to a table.
func (s Streaming) Writing(into *Table) (_ *Streaming, err error) {
	at := s.Insert.Into.Name
	switch i := slices.IndexFunc(s.own, func(o syntax.Option) bool { return !isPipelineOption(o) }); {
	case into.IsStored():
		return nil, s.Script.Errorf(at, "write CREATE STREAMING TABLE name AS SELECT …, which keeps a stored table of its own",
			"a pipeline cannot write to the stored table %s exactly once, since statements write to it too", into.Name).Coded(sqlstate.FeatureNotSupported)
	case s.Query == nil:
		return nil, s.Script.Errorf(s.Insert, "write INSERT INTO … SELECT over a stream; weir submit sends single rows to a grpc table",
			"%s is a %s table, and VALUES are only for a stored one", into.Name, into.Connector).Coded(sqlstate.WrongObjectType)
	case s.Insert.OnConflict != nil:
		return nil, s.Script.Errorf(s.Insert.OnConflict, "remove it; for upserts, give a kafka sink a PRIMARY KEY", "ON CONFLICT is only for a stored table").Coded(sqlstate.FeatureNotSupported)
	case s.partitioning != nil:
		return nil, s.Script.Errorf(s.partitioning, "move it to CREATE TABLE "+into.Name, "an INSERT has no PARTITION BY")
	case i >= 0:
		return nil, s.Script.Errorf(s.own[i].Key, "give it to the table "+into.Name+"; an INSERT takes "+strings.Join(pipelineOptions, ", "), "%q is not an option of an INSERT", s.own[i].Key.Text)
	case into.Log != nil && !takesAll(into.Log.Scheme):
		return nil, s.Script.Errorf(at, "give it a MAXVALUE or DEFAULT partition", "some results would have no partition in %s", into.Name)
	}
	list := into.forWriting()
	if into.Log != nil {
		list = list[indexOption(list, "connector"):][:1] // The rest are its log's.
	}
	s.Into, s.options = into, merged(placedAt(list, at), s.own)
	s.Settings, err = parseOptions(s.Script, s.Name, s.options, writing)
	return &s, err
}

// Written returns the columns that an INSERT fills, of the table's first so many.
func (t *Table) Written(width int) (fields []int) {
	for i := range width {
		if t.Generated(i) == nil && t.Metadata(i) == "" {
			fields = append(fields, i)
		}
	}
	return fields
}

func (s *Streaming) insertSQL(secrets Secrets) string {
	return `CREATE STREAMING TABLE "` + strings.ReplaceAll(s.Name.Text, `"`, `""`) + `"` + withClause(s.Script, nil, s.own, secrets) + " AS\n" + s.Script.Source(s.Insert) + ";"
}
