package statement

import (
	"fmt"
	"maps"
	"slices"

	"github.com/weirstream/weir/flowengine/connector/file"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/internal/suggest"
)

// maxDefinitions is how many tables, views, streaming tables and indexes a cluster may have. It also
// bounds the label values of its metrics.
const maxDefinitions = 2000

// maxDefinitionBytes lets a statement fit in a request to etcd, however it is escaped.
const maxDefinitionBytes = 128 << 10

// Rules are what differs between a job and a cluster.
type Rules struct {
	// Cluster allows grpc tables, and makes a query by itself a Step and not a pipeline.
	Cluster bool
	// Files are those that SQL may reach.
	Files file.Files
	// DataDir is a job's, which no sink may overlap, and Checkpoints the part of it that no table may read.
	DataDir, Checkpoints string
	// Reserved has a cluster's own directories, by what they are, as Files would name them.
	Reserved map[string]string
	// HasState reports whether a job's data directory has a streaming table that can be dropped.
	HasState func(name string) bool
	// Library has the flows and functions that new statements may name.
	Library catalog.Library
	// Members has the names of a cluster's nodes.
	Members []string

	// stored is set for statements that have been checked before.
	stored func(name string) catalog.Library
}

func (r Rules) trusted() bool { return r.stored != nil }

func (r Rules) libraryOf(name syntax.Name) catalog.Library {
	if r.trusted() {
		return r.stored(name.Text)
	}
	return r.Library
}

// Outcome is what a script adds up to.
type Outcome struct {
	Catalog
	// Dropped and Altered have names in folded form. What was dropped may have been created again.
	Dropped, Altered []string
	// Steps are what there is to show, in order.
	Steps []Step
}

// Step is one of these.
type Step struct {
	// Done says what a statement changed, and Text is an answer.
	Done, Text string
	// Answer gives rows. Live says that they tell of running pipelines.
	Answer func(Running) (Answer, error)
	Live   bool
	// Query is to be run for its rows.
	Query *plan.Plan
}

// application is an Apply under way.
type application struct {
	Outcome
	rules   Rules
	script  *syntax.Script
	queries int
}

// Apply checks a script, and returns what would come of it.
func (c Catalog) Apply(script *syntax.Script, rules Rules) (Outcome, error) {
	statements, err := syntax.Parse(script)
	if err != nil {
		return Outcome{}, err
	}
	a := &application{rules: rules, script: script}
	a.tables, a.indexes, a.Pipelines = map[string]*catalog.Table{}, slices.Clone(c.indexes), slices.Clone(c.Pipelines)
	a.views = map[string]*catalog.View{}
	maps.Copy(a.tables, c.tables)
	maps.Copy(a.views, c.views)
	for _, statement := range statements {
		if err := a.apply(statement); err != nil {
			return Outcome{}, err
		}
	}
	if rules.trusted() {
		return a.Outcome, nil
	}
	return a.Outcome, a.checkPaths(c)
}

func (a *application) apply(statement syntax.Statement) error {
	switch s := statement.(type) {
	case *syntax.CreateTable:
		return a.createTable(s)
	case *syntax.CreateStreamingTable:
		return a.warnOfStrangers(s.Name, a.createPipeline(s))
	case *syntax.Query:
		return a.query(s)
	case *syntax.Insert:
		return a.insert(s)
	case *syntax.CreateView:
		return a.createView(s)
	case *syntax.DropView:
		return a.dropView(s)
	case *syntax.AddColumn:
		return a.addColumn(s)
	case *syntax.Pause:
		return a.pause(s)
	case *syntax.CreateIndex:
		return a.createIndex(s)
	case *syntax.DropIndex:
		return a.dropIndex(s)
	case *syntax.Drop:
		if s.Streaming {
			return a.dropPipeline(s)
		}
		return a.dropTable(s)
	case *syntax.Alter:
		if s.Streaming {
			return a.warnOfStrangers(s.Name, a.alterPipeline(s))
		}
		return a.alterTable(s)
	default:
		return a.ask(statement)
	}
}

func (a *application) done(what string, name syntax.Name) {
	a.Steps = append(a.Steps, Step{Done: what + " " + name.Text})
}

// warnOfStrangers adds to the answer of a statement that has not failed, if a streaming table's
// 'nodes' has a name that is no member's. That is no error, since the node may yet join.
func (a *application) warnOfStrangers(name syntax.Name, failed error) error {
	p := a.Pipeline(name.Text)
	if failed != nil || p == nil || a.rules.Members == nil {
		return failed
	}
	for _, node := range p.Nodes {
		if !slices.Contains(a.rules.Members, node) {
			hint := suggest.Hint(node, a.rules.Members, "SHOW NODES lists those that are")
			a.Steps[len(a.Steps)-1].Done += fmt.Sprintf("\n  'nodes' has %s, which is not in the cluster now: %s", node, hint)
		}
	}
	return nil
}

// free reports whether a name can be given to something new. That it is taken is an
// error unless that is allowed.
func (a *application) free(name syntax.Name, allowed bool) (bool, error) {
	what := "a table"
	switch {
	case a.Index(name.Text) != nil:
		what = "an index"
	case a.View(name.Text) != nil:
		what = "a view"
	case !a.has(name.Text):
		return true, nil
	}
	if allowed {
		a.done("There is already "+what+" named", name)
		return false, nil
	}
	return false, a.script.Errorf(name, "choose another name, or drop the first", "there is already %s named %q", what, name.Text).Coded(sqlstate.DuplicateTable)
}

// allow refuses what this job or cluster cannot run or keep.
func (a *application) allow(name syntax.Name, s catalog.Settings, sql string) error {
	switch {
	case a.rules.trusted():
		return nil
	case !a.rules.Cluster && s.Connector == "grpc":
		return a.script.Errorf(name, useCluster, "%s is a grpc table, which needs a cluster", name.Text)
	case !a.rules.Cluster && s.IsStored() && a.View(name.Text) == nil:
		return a.script.Errorf(name, "add WITH ('connector' = …), or "+useCluster, "%s has no 'connector', so it is a stored table, which needs a cluster", name.Text)
	case !a.rules.Cluster:
		return nil
	case len(sql) > maxDefinitionBytes:
		return a.script.Errorf(name, "shorten it", "the definition of %s takes %d bytes, and one on a cluster may take %d KiB", name.Text, len(sql), maxDefinitionBytes>>10)
	case len(a.tables)+len(a.views)+len(a.indexes)+len(a.Pipelines) > maxDefinitions:
		return a.script.Errorf(name, "drop some first", "a cluster may have %d tables, views, streaming tables and indexes", maxDefinitions)
	case s.Path != "" && a.rules.Files.IsNone() && !store.IsS3(s.Path):
		return a.script.Errorf(name, "start the nodes with --files DIR", "%s has a 'path', and SQL may reach no files on this cluster", name.Text)
	case s.Path != "":
		if err := a.rules.Files.Check(s.Path); err != nil {
			return a.script.Errorf(name, "give a path inside it", "%v", err)
		}
		return a.checkReserved(name, s.Path)
	}
	return nil
}

func (a *application) createTable(s *syntax.CreateTable) error {
	t, err := catalog.NewTable(a.script, s, plan.Bind)
	if err != nil {
		return err
	}
	if free, err := a.free(s.Name, s.IfNotExists); !free {
		return err
	}
	a.tables[catalog.Fold(t.Name)] = t
	a.done("CREATE TABLE", s.Name)
	return a.allow(s.Name, t.Settings, t.SQL(catalog.WithSecrets))
}

func (a *application) createPipeline(s *syntax.CreateStreamingTable) error {
	if old := a.Pipeline(s.Name.Text); old != nil && s.Replace {
		return a.replacePipeline(s, old)
	} else if free, err := a.free(s.Name, s.IfNotExists); !free {
		return err
	}
	p, err := a.plan(s)
	if err == nil {
		err = a.createInbox(p)
	}
	if err != nil {
		return err
	}
	a.Pipelines = append(a.Pipelines, p)
	a.done("CREATE "+kindOf(s.Flow), s.Name)
	return a.allow(s.Name, p.Settings, p.SQL(catalog.WithSecrets))
}

func (a *application) query(s *syntax.Query) error {
	p, err := a.plan(s)
	a.queries++
	switch {
	case err != nil:
		return err
	case a.rules.Cluster:
		a.Steps = append(a.Steps, Step{Query: p})
		return a.checkRunsHere(s, p)
	case a.Pipeline(p.Name.Text) != nil:
		return a.script.Errorf(s, "rename that one", "this query runs as %s, which is already a streaming table", p.Name.Text)
	default:
		a.Pipelines = append(a.Pipelines, p)
	}
	return nil
}

// plan plans a CREATE STREAMING TABLE or FLOW, an INSERT, or a query by itself, whose rows are printed.
func (a *application) plan(statement syntax.Statement) (_ *plan.Plan, err error) {
	var streaming *catalog.Streaming
	switch s := statement.(type) {
	case *syntax.CreateStreamingTable:
		streaming, err = a.streaming(s)
	case *syntax.Insert:
		streaming, err = a.streaming(s.AsPipeline())
	case *syntax.Query:
		streaming = catalog.Printed(a.script, fmt.Sprintf("query_%d", a.queries+1), s)
		streaming.Library = a.rules.Library
	default:
		err = a.refuse(s)
	}
	if err != nil {
		return nil, err
	}
	return a.planned(*streaming)
}

func (a *application) streaming(s *syntax.CreateStreamingTable) (*catalog.Streaming, error) {
	library := a.rules.libraryOf(s.Name)
	if s.Flow {
		return catalog.NewFlow(a.script, s, library, a.rules.Cluster)
	}
	streaming, err := catalog.NewStreaming(a.script, s)
	streaming.Library = library
	return streaming, err
}
