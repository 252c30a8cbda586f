package demo

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

const sampleQuery = `"SELECT TUMBLE('5 seconds').end AS until, COUNT(*) AS clicks FROM ad_clicks GROUP BY 1"`

// hints returns commands to paste into a shell, for a cluster with these nodes.
func (c *cluster) hints(nodes []*weirv1.Node) string {
	weir, server := program(), ""
	if c.address != UsualAddress || os.Getenv("WEIR_SERVER") != "" {
		server = " --server " + quote(c.address)
	}
	var text strings.Builder
	hint := func(purpose, command string) { fmt.Fprintf(&text, "  %-21s %s\n", purpose, command) }
	hint("See the cluster", weir+" status"+server)
	hint("Follow a pipeline", weir+" tail"+server+" join_clicks")
	hint("Run a query", weir+" sql"+server+" -c "+sampleQuery)
	hint("Open psql", "psql postgres://"+c.router.pg+"/weir")
	hint("Add a node", weir+" node --name "+freeName(nodes)+" --demo "+quote(string(c.dir)))

	// Taking the last node that works would only stop the results.
	up := slices.DeleteFunc(slices.Clone(nodes), func(n *weirv1.Node) bool { return n.Status != "up" })
	if len(up) > 1 {
		if node := c.victim(up); node != nil {
			purpose := "Kill " + node.name
			if find(up, node.name).Leader {
				purpose += ", the leader"
			}
			hint(purpose, fmt.Sprint("kill -9 ", node.cmd.Process.Pid))
		}
		hint("Drain a node", weir+" drain"+server+" "+up[slices.IndexFunc(up, func(n *weirv1.Node) bool { return !n.Leader })].Name)
	}
	return "\nTry these in another terminal, and watch http://" + c.router.http + "/ meanwhile. Ctrl-C here ends the demo.\n" + text.String()
}

// victim returns one of the demo's own nodes that is up, the leader if it can.
func (c *cluster) victim(up []*weirv1.Node) (victim *child) {
	for _, node := range c.nodes {
		if n := find(up, node.name); n != nil && node.running() && (victim == nil || n.Leader) {
			victim = node
		}
	}
	return victim
}

func freeName(nodes []*weirv1.Node) string {
	for i := 4; ; i++ {
		if name := fmt.Sprint("n", i); find(nodes, name) == nil {
			return name
		}
	}
}

// program returns how to call this executable from any directory.
func program() string {
	path, _ := os.Executable() // It has started the servers.
	found, _ := exec.LookPath(filepath.Base(path))
	this, _ := os.Stat(path) // SameFile is false for what is not there.
	if that, err := os.Stat(found); err == nil && filepath.IsAbs(found) && os.SameFile(this, that) {
		path = filepath.Base(path)
	}
	return quote(path)
}

var plainWord = regexp.MustCompile(`^[\w./:@+-]+$`)

// quote makes a text one word to a shell.
func quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
