package statement

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/sql/plan"
)

// checkPaths refuses a script that would mix two pipelines' rows, or read its own files.
// The pipelines that the catalog had before have been checked against each other.
func (a *application) checkPaths(before Catalog) error {
	files := a.rules.Files
	for i, p := range a.Pipelines {
		if slices.Contains(before.Pipelines, p) {
			continue
		}
		if a.nested(p.Path, a.rules.DataDir) {
			return p.Script.Errorf(p.Name, "give each its own directory", "the sink of %s and the data directory overlap", p.Name.Text)
		}
		for _, t := range p.Tables {
			if t.Kafka.SameTopic(p.Kafka) {
				return p.Script.Errorf(p.Name, "write to another topic", "%s would read its own results, from the table %s", p.Name.Text, t.Name)
			}
			if files.Reads(t.Path, a.rules.Checkpoints, "json") {
				return p.Script.Errorf(p.Name, "move it outside "+t.Path, "the table %s would read the data directory", t.Name)
			}
		}
		for _, other := range a.Pipelines[:i+1] {
			if other != p && a.nested(p.Path, other.Path) {
				return p.Script.Errorf(p.Name, "give each its own directory", "%s and %s both write to %s", other.Name.Text, p.Name.Text, p.Path)
			}
			for _, pair := range [][2]*plan.Plan{{p, other}, {other, p}} {
				for _, t := range pair[0].Tables {
					if files.Reads(t.Path, pair[1].Path, pair[1].FileOutput(nil).Extension()) {
						return p.Script.Errorf(p.Name, "write outside "+t.Path+"; to build on a query, put it in a WITH",
							"the table %s would read what %s writes", t.Name, pair[1].Name.Text)
					}
				}
			}
		}
	}
	return nil
}

// nested reports whether two directories are one, or one is inside the other.
func (a *application) nested(x, y string) bool {
	if x == "" || y == "" {
		return false
	}
	x = filepath.Clean(a.rules.Files.Abs(x)) + string(filepath.Separator)
	y = filepath.Clean(a.rules.Files.Abs(y)) + string(filepath.Separator)
	return strings.HasPrefix(x, y) || strings.HasPrefix(y, x)
}
