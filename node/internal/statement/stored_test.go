package statement_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/node/internal/statement"
	"github.com/weirstream/weir/partition"
)

var update = flag.Bool("update", false, "rewrite the answers in testdata")

const posts = "CREATE TABLE posts (author VARCHAR, at TIMESTAMP, topic VARCHAR, PRIMARY KEY (author, at));\n"

// A case is a script, a line of four dashes, and its answers or its error. It runs after
// clicks and posts have been created, and what it leaves must load again as it is.
func TestStoredCases(t *testing.T) { runCases(t, "testdata/stored.txt") }

func TestViewsSinksAndChanges(t *testing.T) { runCases(t, "testdata/changes.txt") }

func runCases(t *testing.T, path string) {
	const divider = "\n----\n"
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before := onCluster(t, posts)
	var rewritten []string
	for c := range strings.SplitSeq(strings.TrimSpace(string(data)), "\n\n") {
		sql, want, _ := strings.Cut(c, divider)
		got := answers(t, before.Catalog, sql)
		if got != want && !*update {
			t.Errorf("%s\ngot:\n%s\nwant:\n%s", sql, got, want)
		}
		rewritten = append(rewritten, sql+divider+got+"\n")
	}
	if *update {
		if err := os.WriteFile(path, []byte(strings.Join(rewritten, "\n")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func answers(t *testing.T, before statement.Catalog, sql string) string {
	script := &syntax.Script{Name: "sql", Text: sql}
	o, err := before.Apply(script, statement.Rules{Cluster: !strings.HasPrefix(sql, "-- weir run")})
	if e, ok := errors.AsType[*syntax.Error](err); ok {
		return fmt.Sprintf("%s at %s: %s\n  %s", e.SQLState(), script.Source(e.Span), e.Message, e.Hint)
	} else if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, step := range o.Steps {
		if text.WriteString(step.Text); step.Answer != nil {
			answer, err := step.Answer(runningOn(o.Catalog))
			if err != nil {
				t.Fatal(err)
			}
			text.Write(answer.Lines)
		} else if step.Done != "" {
			text.WriteString(step.Done + "\n")
		}
	}
	if o.Dropped != nil {
		fmt.Fprintln(&text, "dropped", o.Dropped)
	}
	loaded, err := statement.Load(definitions(o.Catalog), func(name string) catalog.Library {
		if p := o.Pipeline(name); p != nil {
			return catalog.Library{Widths: p.Library.Widths}
		} else if v := o.View(name); v != nil {
			return catalog.Library{Widths: v.Widths}
		}
		return catalog.Library{}
	})
	if err != nil || definitions(loaded) != definitions(o.Catalog) {
		t.Errorf("%s does not load again: %v", definitions(o.Catalog), err)
	}
	for _, p := range loaded.Pipelines {
		if was := o.Pipeline(p.Name.Text).Signature(); p.Signature() != was {
			t.Errorf("%s\nloads as:\n%s\nand was:\n%s", sql, p.Signature(), was)
		}
	}
	for _, index := range o.Indexes() {
		if index.Table != o.Stored(index.Table.Name) {
			t.Errorf("%s: the index %s is of an older table", sql, index.Name)
		}
	}
	return strings.ReplaceAll(strings.TrimSpace(text.String()), "\n\n", "\n")
}

func definitions(c statement.Catalog) string {
	var all []string
	for _, name := range c.InOrder() {
		all = append(all, c.SQL(name))
	}
	return strings.Join(all, "\n")
}

// runningOn has each table as it begins, but for any partitions after the fourth.
func runningOn(c statement.Catalog) statement.Running {
	return statement.Running{
		StoredPartitions: func(name string) (partitions []statement.StoredPartition, _ error) {
			var starts [][]byte
			if index := c.Index(name); index != nil {
				starts = index.Keyspace.Starts
			} else {
				starts = c.Stored(name).Keyspace.Starts
			}
			starts = append(slices.Clip(starts), nil)
			for i := range min(len(starts)-1, 4) {
				span := partition.Span{From: starts[i], To: starts[i+1]}
				partitions = append(partitions, statement.StoredPartition{ID: partition.ID(i), Span: span, Owner: "a"})
			}
			return partitions, nil
		},
		IndexState: func(name string) (statement.IndexState, error) {
			if c.Index(name).Global {
				return statement.IndexState{Lag: 1500 * time.Millisecond}, nil
			}
			return statement.IndexState{Ready: true}, nil
		},
		StoredHotKeys: func(string) ([]statement.HotKey, error) {
			return []statement.HotKey{{Text: "ann", Rows: 9, Share: 0.9, Partition: 3, Node: "a"}}, nil
		},
	}
}

func TestANodeThatIsNoMemberGetsAWarning(t *testing.T) {
	script := &syntax.Script{Name: "sql", Text: `CREATE STREAMING TABLE s WITH ('connector' = 'stdout', 'nodes' = 'east, wets') AS SELECT * FROM clicks;
ALTER STREAMING TABLE s SET ('nodes' = 'north'); ALTER STREAMING TABLE s SET ('nodes' = 'west')`}
	o, err := onCluster(t, posts).Apply(script, statement.Rules{Cluster: true, Members: []string{"east", "west"}})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{
		"CREATE STREAMING TABLE s\n  'nodes' has wets, which is not in the cluster now: did you mean west?",
		"ALTER STREAMING TABLE s\n  'nodes' has north, which is not in the cluster now: SHOW NODES lists those that are",
		"ALTER STREAMING TABLE s",
	} {
		if got := o.Steps[i].Done; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
