package statement_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/connector/grpclog"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/node/internal/statement"
	"github.com/weirstream/weir/partition/usercode"
)

var library = catalog.Library{Flows: map[string]usercode.FlowSignature{
	"orders":   {Results: []usercode.Column{{Name: "total", Type: "BIGINT"}}},
	"approval": {Blocks: []string{"manager"}},
}}

const (
	clicks = "CREATE TABLE clicks (id BIGINT, at TIMESTAMP, WATERMARK FOR at) WITH ('connector' = 'grpc');\n"
	ranges = " PARTITION BY RANGE (key) (PARTITION a VALUES LESS THAN ('m'), PARTITION b VALUES LESS THAN MAXVALUE)"
	fed    = " WITH ('run.key' = 'id') AS SELECT id, TUMBLE('1 minute') AS w, COUNT(*) AS n FROM clicks GROUP BY id, w"
)

func apply(sql string, rules statement.Rules) (statement.Outcome, error) {
	rules.Library = library
	return statement.Catalog{}.Apply(&syntax.Script{Name: "sql", Text: sql}, rules)
}

func onCluster(t *testing.T, sql string) statement.Outcome {
	t.Helper()
	o, err := apply(clicks+sql, statement.Rules{Cluster: true})
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestAFlowsPartitions(t *testing.T) {
	for clause, want := range map[string][3]int{
		"":                                      {64, 8, 8},
		" PARTITION BY HASH (KEY)":              {64, 8, 8},
		" PARTITION BY HASH (key) PARTITIONS 3": {64, 3, 8},
		" WITH ('partitions' = '5')":            {5, 8, 5},
		ranges:                                  {2, 2, 8},
		ranges + "; ALTER FLOW orders SET ('followers' = '1')":     {2, 2, 8},
		" PARTITION BY LIST (key) (PARTITION eu VALUES IN ('de'))": {1, 1, 8},
	} {
		o := onCluster(t, "CREATE FLOW Orders"+clause)
		p, inbox := o.Pipeline("orders"), o.Table(runs.Inbox("orders"))
		if got := [3]int{p.Partitions, inbox.Log.Scheme.Len(), p.Log.Log.Scheme.Len()}; got != want {
			t.Errorf("%q: the state, inbox and results have %v, want %v", clause, got, want)
		}
		if len(inbox.Fields) != len(runs.InboxColumns) || !inbox.Fields[0].NotNull || !slices.Equal(inbox.Log.Key, []int{0}) {
			t.Errorf("%q: the inbox is %s", clause, inbox.SQL(catalog.WithSecrets))
		}
	}
}

func TestAFlowIsLoweredAndLoadedAgain(t *testing.T) {
	o := onCluster(t, "CREATE FLOW orders"+ranges+fed+"; SHOW CREATE FLOW orders")
	p := o.Pipeline("orders")
	lowered := p.Dataflow(catalog.Host{
		Log:    func(string) grpclog.Source { return grpclog.Source{} },
		Submit: func(string) grpclog.Submit { return nil },
	})
	root := lowered.Root.Inputs[0]
	if !root.Keyed.Flow || len(root.Inputs) != 2 || lowered.Time != operator.NoTime || lowered.Closing == nil || lowered.RejectBad {
		t.Fatalf("got %+v with the root %+v", lowered, root)
	}
	if s := root.Inputs[0].Inputs[0].Source; !s.Inbox || !s.Endless || !s.RejectBad || s.Time != operator.NoTime {
		t.Errorf("the inbox is read as %+v", s)
	}
	const want = `write (total BIGINT) to grpc as json, appending
  run the flow orders; state: open runs, and ended ones for 24h0m0s, bounded by how many are left open
    exchange commands by key, over 2 partitions
      read orders_inbox from grpc as json
    exchange rows by id, over 2 partitions
`
	if shown := o.Steps[len(o.Steps)-1].Text; !strings.HasPrefix(shown, "CREATE FLOW orders PARTITION BY RANGE") || !strings.Contains(shown, want) {
		t.Errorf("SHOW CREATE gave\n%s", shown)
	}

	// A new binary may have other results and steps.
	loaded, err := statement.Load(o.Script(p), func(string) catalog.Library {
		return catalog.Library{Flows: map[string]usercode.FlowSignature{"orders": {Steps: []string{"new"}}}}
	})
	if err != nil {
		t.Fatal(err)
	}
	if got := loaded.Pipeline("orders").Signature(); got != p.Signature() {
		t.Errorf("the signature was\n%s\nand is\n%s", p.Signature(), got)
	}
	for _, other := range []string{fed, ranges, strings.Replace(ranges, "'m'", "'n'", 1) + fed, ranges + strings.Replace(fed, "'id'", "'n'", 1)} {
		if onCluster(t, "CREATE FLOW orders"+other).Pipeline("orders").Signature() == p.Signature() {
			t.Errorf("%q has the same signature", other)
		}
	}
}

func TestAFlowGoesWithItsInbox(t *testing.T) {
	for _, drop := range []string{"DROP FLOW orders", "DROP STREAMING TABLE orders; DROP FLOW IF EXISTS orders"} {
		o := onCluster(t, "CREATE FLOW orders; CREATE FLOW IF NOT EXISTS orders; "+drop)
		if !slices.Equal(o.Dropped, []string{"orders", "orders_inbox"}) || len(o.Tables()) != 1 {
			t.Errorf("%s dropped %v", drop, o.Dropped)
		}
	}
}

func TestWrongFlowStatements(t *testing.T) {
	const reader = "CREATE STREAMING TABLE s WITH ('connector' = 'stdout') AS SELECT * FROM "
	for sql, want := range map[string]string{
		"CREATE FLOW ordres":                                               "did you mean orders?",
		"CREATE FLOW nothing":                                              `no node has a flow "nothing"`,
		"CREATE FLOW orders; CREATE FLOW orders":                           "there is already a table",
		"CREATE FLOW orders; DROP TABLE orders_inbox":                      "DROP FLOW orders drops both",
		"CREATE FLOW orders; DROP TABLE orders":                            "write FLOW",
		"CREATE FLOW orders; " + reader + "orders; DROP FLOW orders":       "orders is in use by s",
		"CREATE FLOW orders; " + reader + "orders_inbox; DROP FLOW orders": "orders_inbox is in use by s",
		"CREATE FLOW orders" + fed + "; DROP TABLE clicks":                 "first DROP FLOW orders",
		reader + "clicks; DROP FLOW IF EXISTS s":                           "s is a streaming table with no flow",
		reader + "clicks; ALTER STREAMING TABLE s SET ('run.key' = 'id')":  "move it to CREATE FLOW",
		"ALTER FLOW orders SET ('followers' = '1')":                        "create it first, with CREATE FLOW",

		"CREATE TABLE Orders_Inbox (a INT) WITH ('connector' = 'grpc'); CREATE FLOW orders": "needs the name orders_inbox",

		"CREATE FLOW orders AS SELECT id FROM clicks":                                "no 'run.key'",
		"CREATE FLOW orders WITH ('run.key' = 'id')":                                 "the flow orders has none",
		"CREATE FLOW orders" + strings.Replace(fed, "'id'", "'idd'", 1):              "did you mean id?",
		"CREATE FLOW orders" + strings.Replace(fed, "'id'", "'w'", 1):                "a WINDOW cannot be a run's key",
		"CREATE FLOW orders" + fed + "; ALTER FLOW orders SET (run.key = n)":         "cannot change",
		"CREATE FLOW orders WITH ('run.retention' = 'long')":                         "a length of time",
		"CREATE FLOW orders PARTITION BY HASH (run)":                                 "write PARTITION BY HASH (key)",
		"CREATE FLOW orders PARTITION BY HASH (key) PARTITIONS 0":                    "sql:2:55: a grpc table cannot have 0",
		"CREATE FLOW orders" + ranges + " WITH ('partitions' = '3')":                 "already gives its partitions",
		"CREATE FLOW orders" + strings.Replace(ranges, "MAXVALUE", "('z')", 1) + fed: "rows would have no partition",
	} {
		if _, err := apply(clicks+sql, statement.Rules{Cluster: true}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v\nwant %s", sql, err, want)
		}
	}
}

func TestAFlowWithNoCluster(t *testing.T) {
	file := strings.Replace(clicks, "'grpc'", "'file', 'path' = 'in'", 1)
	o, err := apply(file+"CREATE FLOW orders"+fed, statement.Rules{})
	if err != nil {
		t.Fatal(err)
	}
	if p := o.Pipeline("orders"); p.Connector != "stdout" || len(o.Tables()) != 1 || len(p.Dataflow(catalog.Host{}).Root.Inputs[0].Inputs) != 1 {
		t.Errorf("got\n%s", p.Explain())
	}
	for sql, want := range map[string]string{
		"CREATE FLOW orders": "add AS SELECT", "CREATE FLOW approval" + fed: "needs a cluster", "CREATE FLOW nothing" + fed: "this binary has no flow",
	} {
		if _, err := apply(file+sql, statement.Rules{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v\nwant %s", sql, err, want)
		}
	}
}
