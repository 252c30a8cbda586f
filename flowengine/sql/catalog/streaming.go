package catalog

import "github.com/weirstream/weir/flowengine/sql/syntax"

// Streaming is a streaming table: a query, and where its rows go.
type Streaming struct {
	Name   syntax.Name
	Script *syntax.Script
	Query  *syntax.Query
	Settings

	options      []syntax.Option
	partitioning *syntax.Partitioning
}

// NewStreaming checks the options of a CREATE STREAMING TABLE.
func NewStreaming(script *syntax.Script, create *syntax.CreateStreamingTable) (s *Streaming, err error) {
	s = &Streaming{Name: create.Name, Script: script, Query: create.Query, options: create.Options, partitioning: create.Partitioning}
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
	if s.options, err = altered(script, alter, s.options, s.Settings, writing); err != nil {
		return nil, err
	}
	s.Settings, err = parseOptions(s.Script, s.Name, s.options, writing)
	return &s, err
}

// SQL returns a statement that creates the streaming table as it is now.
func (s *Streaming) SQL() string {
	name := s.Name.Text
	if s.Name.Span != s.Query.Span {
		name = s.Script.Source(s.Name)
	}
	return "CREATE STREAMING TABLE " + name + " " + withClause(s.Script, s.partitioning, s.options) + " AS\n" + s.Script.Source(s.Query) + ";"
}
