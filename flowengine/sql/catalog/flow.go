package catalog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/partition"
	"github.com/weirstream/weir/partition/usercode"
)

// A flow has fewer partitions than a query, since its rows are few and each is much work.
const (
	defaultFlowPartitions    = 64
	defaultFlowLogPartitions = 8
)

// Flow is what makes a streaming table a Go flow's.
type Flow struct {
	usercode.FlowSignature
	// Fields are the Results.
	Fields []column.Field
	// Inbox holds its commands. It is nil where there is no cluster.
	Inbox *Table
	// Scheme divides the inbox by key.
	Scheme partition.Scheme
}

// NewFlow checks a CREATE FLOW, but for its query.
func NewFlow(script *syntax.Script, create *syntax.CreateStreamingTable, library Library, cluster bool) (_ *Streaming, err error) {
	name, f := create.Name, &Flow{}
	if f.FlowSignature, err = library.flow(script, name, cluster); err != nil {
		return nil, err
	}
	const needCluster = "start one with weir node, and send it this script with weir sql"
	switch {
	case !cluster && len(f.Blocks) > 0:
		return nil, script.Errorf(name, needCluster, "the flow %s needs a cluster, since nothing could resume its block %s", name.Text, f.Blocks[0])
	case !cluster && create.Query == nil:
		return nil, script.Errorf(name, "add AS SELECT …, or use a cluster, which takes offers", "under weir run, nothing would feed the flow %s", name.Text)
	}
	for _, c := range f.Results {
		t, err := column.ParseType(c.Type)
		if err != nil {
			return nil, script.Errorf(name, "do all nodes run the same version of Weir?", "the result %s of the flow %s has an %v", c.Name, name.Text, err)
		}
		f.Fields = append(f.Fields, column.Field{Name: c.Name, Type: t})
	}
	s := &Streaming{Name: name, Script: script, Query: create.Query, Library: library, Flow: f, options: create.Options, partitioning: create.Partitioning}
	if indexOption(s.options, "connector") < 0 {
		connector := syntax.Name{Span: name.Span, Text: map[bool]string{true: "grpc", false: "stdout"}[cluster]}
		s.options = slices.Concat([]syntax.Option{{Key: syntax.Name{Span: name.Span, Text: "connector"}, Value: connector}}, s.options)
	}
	inbox, err := s.newInbox()
	if err != nil {
		return nil, err
	}
	if f.Scheme = inbox.Log.Scheme; cluster {
		f.Inbox = inbox
	}
	return s, s.setFlowOptions(script, name, s.options)
}

// newInbox returns a table with a statement of its own, since it is stored by itself.
func (s *Streaming) newInbox() (*Table, error) {
	key, by := runs.InboxColumns[0], s.partitioning
	clause := fmt.Sprintf("PARTITION BY HASH (%s)", key)
	if by != nil {
		if err := s.checkPartitioning(key); err != nil {
			return nil, err
		}
		clause = s.Script.Source(by)
	}
	if by == nil || by.Kind == "HASH" && by.Count == nil {
		clause += " PARTITIONS " + strconv.Itoa(defaultFlowLogPartitions)
	}
	script := &syntax.Script{Name: s.Script.Name, Text: fmt.Sprintf("CREATE TABLE %s (%s VARCHAR NOT NULL, %s VARCHAR) %s WITH ('connector' = 'grpc')",
		runs.Inbox(Fold(s.Name.Text)), key, strings.Join(runs.InboxColumns[1:], " VARCHAR, "), clause)}
	statements, err := syntax.Parse(script)
	if err != nil {
		return nil, err
	}
	return NewTable(script, statements[0].(*syntax.CreateTable), nil)
}

// checkPartitioning finds what is wrong with a flow's while errors can still point into the user's script.
func (s *Streaming) checkPartitioning(key string) error {
	by := s.partitioning
	for i, e := range by.Key {
		if ref, ok := e.(*syntax.Ref); !ok || i > 0 || len(ref.Parts) != 1 || Fold(ref.Parts[0].Text) != key {
			return s.Script.Errorf(e, fmt.Sprintf("write PARTITION BY %s (%s)", by.Kind, key), "a flow is partitioned by its runs' key alone")
		}
	}
	t := &Table{Name: s.Name.Text, Fields: []column.Field{{Name: key, Type: column.Of(column.Text)}}, Log: &Log{}, script: s.Script}
	if err := t.setPartitioning(by); err != nil {
		return err
	}
	if s.Query != nil && by.Kind != "HASH" && !takesAll(t.Log.Scheme) {
		return s.Script.Errorf(by, "add a MAXVALUE or DEFAULT partition", "some of the query's rows would have no partition")
	}
	return nil
}

// setFlowOptions reads a flow's. Errors point at name, or at those of the options that are given in script.
func (s *Streaming) setFlowOptions(script *syntax.Script, name syntax.Name, given []syntax.Option) (err error) {
	if s.Settings, err = parseOptions(s.Script, s.Name, s.options, flowing); err != nil {
		return err
	}
	at := func(option string) syntax.Name {
		if i := indexOption(given, option); i >= 0 {
			return given[i].Key
		}
		return name
	}
	scheme, counted := s.Flow.Scheme, indexOption(s.options, "partitions") >= 0
	switch {
	case s.Query != nil && s.RunKey == "":
		return script.Errorf(at("run.key"), "add WITH ('run.key' = 'column'): each value of that column has a run of its own", "the flow %s has a query, and no 'run.key'", name.Text)
	case s.Query == nil && s.RunKey != "":
		return script.Errorf(at("run.key"), "remove it, or add AS SELECT …", "'run.key' names a column of the query, and the flow %s has none", name.Text)
	case scheme.Kind != partition.ByHash && counted && s.Partitions != scheme.Len():
		return script.Errorf(at("partitions"), "remove it", "the PARTITION BY of %s already gives its partitions", name.Text)
	case scheme.Kind != partition.ByHash:
		s.Partitions = scheme.Len()
	case !counted:
		s.Partitions = defaultFlowPartitions
	}
	return nil
}

// RunKeyIn returns the index of the 'run.key' among the columns of a flow's query.
func (s *Streaming) RunKeyIn(fields []column.Field) (int, error) {
	at := s.options[indexOption(s.options, "run.key")].Value
	query := &Table{Name: "the query", Fields: fields, script: s.Script}
	i, err := query.column(syntax.Name{Span: at.Span, Text: strings.Trim(at.Text, " \t\"`")}, "name one column of the select list")
	if err == nil && (fields[i].Type.Kind == column.Window || fields[i].Type.Kind == column.Null) {
		err = s.Script.Errorf(at, "select a plain value, such as a window's start, and name that", "a %s cannot be a run's key", fields[i].Type)
	}
	return i, err
}
