package site_test

import (
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/node/internal/site"
	"github.com/weirstream/weir/node/internal/statement"
	"github.com/weirstream/weir/partition/registry"
	"github.com/weirstream/weir/partition/usercode"
)

// nodeWith returns one whose flow gives a type, and whose function takes one.
func nodeWith(name string, since int64, result, arg string, steps ...string) registry.Node {
	return registry.Node{
		Name: name, Since: since, State: registry.Up,
		Flows:     map[string]usercode.FlowSignature{"orders": {Results: []usercode.Column{{Name: "n", Type: result}}, Steps: steps}},
		Functions: map[string]usercode.FunctionSignature{"risk": {Args: []string{arg}, Result: "DOUBLE"}},
	}
}

const create = `CREATE TABLE t (n INT) WITH ('connector' = 'grpc');
	CREATE FLOW Orders WITH ('run.key' = 'n') AS SELECT n, RISK(n) FROM t;`

// planOn plans a script as a leader does that has no code.
func planOn(sql string, nodes ...registry.Node) (statement.Outcome, error) {
	v := &registry.View{Nodes: map[string]registry.Node{}}
	for _, n := range nodes {
		v.Nodes[n.Name] = n
	}
	return statement.Catalog{}.Apply(&syntax.Script{Text: sql}, statement.Rules{Cluster: true, Library: new(site.Site).Advertised(v)})
}

func TestWhatIsStoredIsEnoughToPlan(t *testing.T) {
	old, upgraded := nodeWith("a", 1, "BIGINT", "BIGINT"), nodeWith("b", 2, "BIGINT", "BIGINT", "added")
	o, err := planOn(create, old, upgraded)
	if err != nil {
		t.Fatal(err)
	}
	p, d := o.Pipeline("orders"), registry.Definition{Name: "Orders"}
	if site.Record(&d, p); len(d.Flow.Steps) != 1 {
		t.Errorf("the flow %+v is not the latest", d.Flow)
	}
	loaded, err := new(site.Site).Load(&registry.View{Definitions: map[string]registry.Definition{"orders": d}}, o.Script(p))
	if err == nil {
		_, err = loaded.Apply(&syntax.Script{Text: "ALTER FLOW orders SET ('followers' = '1'); ALTER TABLE t SET ('bad_data' = 'reject')"}, statement.Rules{Cluster: true})
	}
	if err != nil {
		t.Fatalf("with no node: %v", err)
	}
	for want, n := range map[string]registry.Node{
		"":                                 nodeWith("c", 3, "VARCHAR", "BIGINT"),
		"the function risk(BIGINT) DOUBLE": nodeWith("c", 3, "BIGINT", "DOUBLE"),
		"the flow orders, the function risk(BIGINT) DOUBLE": {},
	} {
		if got := strings.Join(n.Lacks(d), ", "); got != want {
			t.Errorf("a node lacks %q, want %q", got, want)
		}
	}
}

func TestWhatNodesLackOrDispute(t *testing.T) {
	a, joining := nodeWith("a", 1, "BIGINT", "BIGINT"), nodeWith("j", 3, "BIGINT", "BIGINT")
	joining.State = registry.Joining
	for _, c := range []struct {
		sql   string
		other registry.Node
		want  string
	}{
		{create, nodeWith("b", 2, "VARCHAR", "BIGINT"), "flow Orders: a has (n BIGINT), and b has (n VARCHAR)"},
		{create, nodeWith("b", 2, "BIGINT", "DOUBLE"), "function risk: a has (BIGINT) DOUBLE, and b has (DOUBLE) DOUBLE"},
		{strings.Replace(create, "RISK", "rsk", 1), a, "did you mean risk?"},
		{strings.Replace(create, "RISK(n)", "risk(n, n)", 1), a, "risk takes (integer)"},
		{create + "SELECT risk(n) FROM t", a, "the leader, whose binary lacks the function risk"},
	} {
		if _, err := planOn(c.sql, a, c.other); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v\nwant %s", err, c.want)
		}
	}
	if _, err := planOn(create, joining); err == nil || !strings.Contains(err.Error(), "no node has a flow") {
		t.Errorf("got %v", err)
	}
}
