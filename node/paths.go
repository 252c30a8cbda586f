package node

import (
	"path/filepath"
	"strings"
)

// checkPaths refuses a script that would mix two pipelines' rows, or read its own files.
func (d *definitions) checkPaths() error {
	for i, p := range d.pipelines {
		sink := p.plan.Path
		if nested(sink, string(d.dir)) {
			return d.script.Errorf(p.plan.Name, "give each its own directory", "the sink of %s and the data directory overlap", p.name())
		}
		for _, earlier := range d.pipelines[:i] {
			if nested(sink, earlier.plan.Path) {
				return d.script.Errorf(p.plan.Name, "give each its own directory", "%s and %s both write to %s", earlier.name(), p.name(), sink)
			}
		}
		for _, t := range p.plan.Tables {
			if d.dir != "" && t.Reads(d.dir.pipelines()) {
				return d.script.Errorf(p.plan.Name, "move it outside "+t.Path, "the table %s would read the data directory", t.Name)
			}
			for _, writer := range d.pipelines {
				if t.Reads(writer.plan.Path) {
					return d.script.Errorf(writer.plan.Name, "write outside "+t.Path+"; to build on a query, put it in a WITH",
						"the table %s would read what %s writes", t.Name, writer.name())
				}
			}
		}
	}
	return nil
}

// nested reports whether two directories are one, or one is inside the other.
func nested(a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	a, errA := filepath.Abs(a)
	b, errB := filepath.Abs(b)
	a, b = a+string(filepath.Separator), b+string(filepath.Separator)
	return errA == nil && errB == nil && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}
