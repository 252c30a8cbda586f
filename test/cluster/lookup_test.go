//go:build unix

package cluster_test

import (
	"fmt"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/weirstream/weir/test/internal/cluster"
)

func TestLookupJoinsSeeEveryAcknowledgedWrite(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Nodes: 2, Router: true})
	conn := c.Connect(t)
	conn.SQL(`CREATE TABLE prices (shop VARCHAR, item INT, price INT, note VARCHAR, PRIMARY KEY (shop, item));
		CREATE TABLE orders (id INT, shop VARCHAR, item DOUBLE) WITH ('connector' = 'grpc', 'key' = 'id', 'partitions' = '4');
		CREATE STREAMING TABLE priced WITH ('connector' = 'grpc', 'checkpoint.interval' = '20 ms') AS
			SELECT o.id, p.price FROM orders o LEFT JOIN prices FOR SYSTEM_TIME AS OF PROCTIME() p ON p.item = o.item AND o.shop = p.shop AND price > 0;
		CREATE STREAMING TABLE takings WITH ('checkpoint.interval' = '20 ms') AS
			SELECT p.shop, SUM(price) AS total FROM prices p JOIN orders o ON p.item = o.item AND o.shop = p.shop GROUP BY 1`)
	var want []string
	total := 0
	order := func(item string, price any) {
		conn.Submit("orders", fmt.Sprintf(`{"id":%d,"shop":"north","item":%s}`, len(want), item))
		want = append(want, fmt.Sprintf(`{"id":%d,"price":%v}`, len(want), price))
		wantRows(t, conn.Read("priced", len(want)), want)
		conn.Await("takings", hasRead(len(want)))
	}
	order("1", "null")
	conn.SQL("INSERT INTO prices VALUES ('north', 1, 1, 'a'), ('north', 2, 0, 'b'), ('south', 3, 9, 'c')")
	for _, item := range []string{"2", "3", "1.25", "1e30", "null"} {
		order(item, "null")
	}
	for price := 1; price <= 12; price++ {
		conn.SQL(fmt.Sprintf("UPDATE prices SET price = %d WHERE shop = 'north' AND item = 1", price))
		order("1", price)
		if total += price; price == 4 {
			c.AddNode()
		} else if price == 8 {
			follower(c).Kill()
		}
	}
	conn.SQL("DELETE FROM prices WHERE item = 1")
	order("1", "null")
	awaitEqual(t, "the takings", func() string { return fmt.Sprint(conn.SQL("SELECT * FROM takings")) }, fmt.Sprintf(`[{"shop":"north","total":%d}]`, total))

	for sql, message := range map[string]string{
		"DROP TABLE prices": "in use by",
		"EXPLAIN SELECT id FROM orders o JOIN prices p ON o.shop = p.shop":                           "equate shop and item",
		"EXPLAIN SELECT id FROM orders o FULL JOIN prices p ON o.shop = p.shop AND o.item = p.item":  "known to have no match",
		"EXPLAIN SELECT id FROM orders o JOIN (SELECT * FROM prices) p ON o.shop = p.shop":           "can only look rows up",
		"EXPLAIN SELECT id FROM orders o JOIN takings FOR SYSTEM_TIME AS OF o.id ON o.shop = 'west'": "keeps no earlier versions",
	} {
		_, err := conn.Try(sql)
		wantError(t, err, codes.InvalidArgument, message)
	}
	wantText(t, fmt.Sprint(conn.SQL("EXPLAIN SELECT id, total FROM orders o JOIN takings t ON o.shop = t.shop")), "inner lookup join of [shop] in takings for [total]; state: none")
}
