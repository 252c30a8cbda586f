package catalog

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/format/message"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

// Streaming is a streaming table: a query, and where its rows go.
type Streaming struct {
	Name   syntax.Name
	Script *syntax.Script
	Query  *syntax.Query // nil for a flow that has none
	Settings
	// Library is what it is planned against, and Flow is set if a Go flow gives its rows.
	Library Library
	Flow    *Flow
	// Insert is set if the Query is that of an INSERT, and Into is then its table.
	Insert *syntax.Insert
	Into   *Table
	// Paused says that it is not to run.
	Paused bool

	// own are the options that an INSERT has beside those of its table.
	options, own []syntax.Option
	partitioning *syntax.Partitioning
}

// NewStreaming checks the options of a CREATE STREAMING TABLE. For an INSERT, that is left to Writing.
func NewStreaming(script *syntax.Script, create *syntax.CreateStreamingTable) (s *Streaming, err error) {
	s = &Streaming{Name: create.Name, Script: script, Query: create.Query, options: create.Options, partitioning: create.Partitioning}
	if create.Insert != nil {
		s.Insert, s.own = create.Insert, create.Options
		return s, nil
	}
	s.Settings, err = parseOptions(script, s.Name, s.options, writing)
	return s, err
}

// Printed returns the streaming table that a query by itself stands for.
func Printed(script *syntax.Script, name string, query *syntax.Query) *Streaming {
	s := &Streaming{Name: syntax.Name{Span: query.Span, Text: name}, Script: script, Query: query, Settings: defaults}
	s.Connector = "stdout"
	s.options = []syntax.Option{{Key: syntax.Name{Text: "connector"}, Value: syntax.Name{Text: s.Connector}}}
	return s
}

// Altered returns the streaming table with some options changed.
func (s Streaming) Altered(script *syntax.Script, alter *syntax.Alter) (_ *Streaming, err error) {
	if s.options, err = altered(script, alter, s.options, s.Settings, s.role()); err != nil {
		return nil, err
	}
	if i := indexOption(alter.Options, "run.key"); i >= 0 {
		return nil, script.Errorf(alter.Options[i].Key, "drop the flow and create it again", "the 'run.key' of a flow cannot change")
	}
	if s.Insert != nil {
		if i := slices.IndexFunc(alter.Options, func(o syntax.Option) bool { return !isPipelineOption(o) }); i >= 0 {
			return nil, script.Errorf(alter.Options[i].Key, "write ALTER TABLE "+s.Into.Name, "%q is an option of the table that %s writes to", alter.Options[i].Key.Text, s.Name.Text)
		}
		s.own = merged(s.own, alter.Options)
	} else if s.Flow != nil {
		return &s, s.setFlowOptions(script, alter.Name, alter.Options)
	}
	s.Settings, err = parseOptions(s.Script, s.Name, s.options, writing)
	return &s, err
}

func (s *Streaming) role() role {
	if s.Flow != nil {
		return flowing
	}
	return writing
}

// TakesUpdates reports whether a result can replace an earlier one in the sink.
func (s *Streaming) TakesUpdates() bool {
	return s.Flow == nil && (s.IsStored() || s.Format == Debezium || s.Connector == "kafka" && s.Kafka.Keyed)
}

// MessageKey returns the fields that 'key' names, and its place or else that of the table's name.
func (s *Streaming) MessageKey(fields []column.Field) (key []int, at syntax.Node, err error) {
	if at = s.Name; indexOption(s.options, "key") >= 0 {
		at = s.options[indexOption(s.options, "key")].Value
	}
	key, err = (&Table{Name: s.Name.Text, Fields: fields, script: s.Script}).keyColumns(s.options)
	return key, at, err
}

// Keyers returns what makes the keyers of a sink whose messages have a 'key', or else nil.
func (s *Streaming) Keyers(fields []column.Field) (func() format.Keyer, error) {
	key, _, err := s.MessageKey(fields)
	if err != nil || key == nil || s.Connector != "kafka" {
		return nil, err
	}
	var keyFields []column.Field
	for _, i := range key {
		keyFields = append(keyFields, fields[i])
	}
	return func() format.Keyer { return message.NewKeyer(key, s.NewEncoder(keyFields)) }, nil
}

// Partitioning returns what follows PARTITION BY, if there is one.
func (s *Streaming) Partitioning() string { return partitioningText(s.Script, s.partitioning) }

// SQL returns a statement that creates the streaming table as it is now.
func (s *Streaming) SQL(secrets Secrets) string {
	if s.Insert != nil {
		return s.insertSQL(secrets)
	}
	name := s.Name.Text
	if s.Query == nil || s.Name.Span != s.Query.Span {
		name = s.Script.Source(s.Name)
	}
	text := string(s.role()) + " " + name + withClause(s.Script, s.partitioning, s.options, secrets)
	if s.Query != nil {
		text += " AS\n" + s.Script.Source(s.Query)
	}
	return text + ";"
}
