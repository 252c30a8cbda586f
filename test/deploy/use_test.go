//go:build unix

package deploy_test

import (
	"crypto/tls"
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirstream/weir/test/internal/cluster"
)

// weir runs a client command in the container, as the manual does, and returns what it printed.
func (c *container) weir(input string, args ...string) string {
	c.t.Helper()
	p := c.exec(append([]string{"weir"}, args...)...)
	p.Cmd.Stdin = strings.NewReader(input)
	return p.Run().WantSuccess().Stdout.String()
}

// column returns one of a statement's.
func (c *container) column(name, statement string) (values []string) {
	c.t.Helper()
	rows, err := csv.NewReader(strings.NewReader(c.weir(statement, "sql", "--format=csv"))).ReadAll()
	must(c.t, err)
	for _, row := range rows[1:] {
		values = append(values, row[slices.Index(rows[0], name)])
	}
	return values
}

// startSales runs the manual's example, and waits until its pipeline has read the rows.
func (c *container) startSales() {
	c.t.Helper()
	script := read(c.t, inRepository(c.t, "examples/cluster/sales.sql"))
	// Partitions with no rows would hold the others back for ten seconds.
	c.weir(strings.Replace(script, "'customer'", "'customer', 'idle_timeout' = '100 milliseconds'", 1), "sql")
	c.submitOrders(1)
}

// submitOrders sends the example's rows for the nth time.
func (c *container) submitOrders(n int) {
	c.t.Helper()
	orders := read(c.t, inRepository(c.t, "examples/data/orders.json"))
	c.weir(orders, "submit", "orders")
	want := fmt.Sprint(n * strings.Count(orders, "\n"))
	cluster.Eventually(c.t, func() error {
		if got := c.column("rows_in", "SHOW STREAMING TABLES"); !slices.Equal(got, []string{want}) {
			return fmt.Errorf("the pipeline has read %v rows, want %s", got, want)
		}
		return nil
	})
}

// awaitOwners waits until the nodes, and no others, have even shares of the example's pipeline.
func (c *container) awaitOwners(nodes ...*container) {
	c.t.Helper()
	cluster.Eventually(c.t, func() error {
		shares := map[string]int{}
		for _, owner := range c.column("node", "SHOW PARTITIONS FROM sales") {
			shares[owner]++
		}
		counts := slices.Sorted(maps.Values(shares))
		if len(counts) != len(nodes) || counts[len(counts)-1]-counts[0] > 1 ||
			slices.ContainsFunc(nodes, func(n *container) bool { return shares[n.name] == 0 }) {
			return fmt.Errorf("the shares of %d nodes are %v", len(nodes), shares)
		}
		return nil
	})
}

// wantClosed checks that a server wants a token, and that its etcd wants a certificate.
func (c *container) wantClosed(etcd *container) {
	c.t.Helper()
	c.exec("weir", "status").With("WEIR_TOKEN_FILE=").Run().WantFailure("token")
	etcd.exec("etcdctl", "get", "key").Run().WantSuccess()
	conn, err := tls.Dial("tcp", etcd.local(":2379"), &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h2"}})
	must(c.t, err)
	defer func() { _ = conn.Close() }() // etcd has hung up.
	if _, err := conn.Read(make([]byte, 1)); !strings.Contains(fmt.Sprint(err), "certificate required") {
		c.t.Errorf("etcd answers a client that has no certificate with %v", err)
	}
}
