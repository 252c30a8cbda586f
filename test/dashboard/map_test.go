//go:build unix

package dashboard_test

import (
	"fmt"
	"testing"

	"github.com/weirstream/weir/test/internal/cluster"
)

// painted reports whether the canvas has the legend's colour for a kind of partition, under the heading of a node.
func painted(kind string, node int) string {
	return fmt.Sprintf(`(() => {
		const canvas = document.querySelector("canvas"), heading = document.querySelectorAll("#map thead th")[%d];
		const colour = getComputedStyle(document.querySelector(".legend .%s")).color.match(/\d+/g).map(Number);
		const pixels = canvas.getContext("2d").getImageData(heading.offsetLeft, 0, heading.offsetWidth, canvas.height).data;
		return pixels.some((_, i) => i %% 4 === 0 && colour.every((part, c) => pixels[i + c] === part));
	})()`, node, kind)
}

func TestTheMapFollowsTheCluster(t *testing.T) {
	startedBrowser(t)
	c := cluster.Start(t, cluster.Options{Nodes: 1, Router: true})
	c.Connect(t).SQL(`
		CREATE TABLE clicks (page VARCHAR, at TIMESTAMP, WATERMARK FOR at) WITH ('connector' = 'grpc', 'key' = 'page', 'partitions' = '8');
		CREATE TABLE pages (page VARCHAR PRIMARY KEY) PARTITION BY HASH (page) PARTITIONS 4;
		CREATE STREAMING TABLE views WITH ('connector' = 'stdout', 'partitions' = '64', 'followers' = '1') AS
		SELECT page, COUNT(*) AS n FROM clicks GROUP BY page, TUMBLE(INTERVAL '1' MINUTE)`)
	p := open(t, c.Router, "")
	p.see("#map", `n1 up leader 76 in all .* clicks log 8 owned pages stored 4 owned views state 64 owned$`)
	p.until(painted("owned", 1))

	// The mark on what has moved does not last, so the page itself watches for it.
	p.eval[bool](`setInterval(() => { try { window.sawMove ||= ` + painted("moving", 2) + ` } catch {} }, 250) > 0`)
	c.AddNode()
	p.see("#map", `n2 up .* clicks log 4 owned 4 owned pages stored 2 owned 2 owned views state 32 owned, 32 followed 32 owned, 32 followed$`)
	p.see("#moves", `n1 → n2 \d+ partitions of`)
	p.until(`window.sawMove && ` + painted("followed", 2))

	for _, n := range c.Nodes {
		n.Kill()
	}
	p.see("#trouble", `The cluster has no leader\. The figures are from \d\d:`)
	p.see("#map thead", `n1 gone .* n2 gone`)

	c.Router.Kill()
	p.see("#trouble", `The server does not answer`)
	c.Router.Args = append(c.Router.Args, "--http", c.Router.HTTP())
	c.Start()
	p.see("#link, #trouble", `^Live$`)
	p.see("#map thead", `n1 up .* n2 up`)
}
