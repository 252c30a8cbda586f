package catalog

import "github.com/weirstream/weir/flowengine/sql/syntax"

// Streaming is a streaming table: a query, and where its rows go.
type Streaming struct {
	Name   syntax.Name
	Script *syntax.Script
	Query  *syntax.Query
	Settings

	options []syntax.Option
}

// NewStreaming checks the options of a CREATE STREAMING TABLE.
func NewStreaming(script *syntax.Script, create *syntax.CreateStreamingTable) (*Streaming, error) {
	s := &Streaming{Name: create.Name, Script: script, Query: create.Query}
	return s.Altered(create.Options)
}

// Printed returns the streaming table that a query by itself stands for.
func Printed(script *syntax.Script, name string, query *syntax.Query) *Streaming {
	s := &Streaming{Name: syntax.Name{Span: query.Span, Text: name}, Script: script, Query: query, Settings: defaults}
	s.Connector = "stdout"
	s.options = []syntax.Option{{Key: syntax.Name{Text: "connector"}, Value: syntax.Name{Text: s.Connector}}}
	return s
}

// Altered returns the streaming table with some options changed.
func (s Streaming) Altered(changes []syntax.Option) (_ *Streaming, err error) {
	s.options = merged(s.options, changes)
	s.Settings, err = parseOptions(s.Script, s.Name, s.options, writing)
	return &s, err
}

// SQL returns a statement that creates the streaming table as it is now.
func (s *Streaming) SQL() string {
	name := s.Name.Text
	if s.Name.Span != s.Query.Span {
		name = s.Script.Source(s.Name)
	}
	return "CREATE STREAMING TABLE " + name + " " + withClause(s.options) + " AS\n" + s.Script.Source(s.Query) + ";"
}
