package leader

import (
	"cmp"
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/node/internal/backup"
	"github.com/weirstream/weir/node/internal/roster"
	"github.com/weirstream/weir/node/internal/statement"
	"github.com/weirstream/weir/partition/registry"
)

// obstacles says what will keep a backup's streaming tables from running on the nodes of a view.
// It fails for what must not be restored at all.
func (l *Leader) obstacles(c backup.Catalog, v *registry.View) (warnings []string, _ error) {
	restored := c.View()
	catalog, err := l.LoadAll(restored)
	if err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "this Weir cannot plan the backup's SQL: %v\n  Nothing was restored", err)
	}
	rules := statement.Rules{Files: l.Files, Reserved: l.Reserved}
	for _, t := range catalog.Tables() {
		if err := checkApart(rules, t.Name, t.Path); err != nil {
			return nil, err
		}
	}
	for _, p := range catalog.Pipelines {
		d, _ := restored.Find(p.Name.Text)
		if err := checkApart(rules, d.Name, p.Path); err != nil {
			return nil, err
		}
		for _, why := range []string{lackOfNodes(v, d), l.lackOfFiles(p)} {
			if why != "" {
				warnings = append(warnings, d.Name+" cannot run yet: "+why)
			}
		}
	}
	return warnings, nil
}

func checkApart(rules statement.Rules, name, path string) error {
	if what := rules.Overlapped(path); path != "" && what != "" {
		return status.Errorf(codes.InvalidArgument, "the path of %s and the node's %s overlap: keep that outside --files\n  Nothing was restored", name, what)
	}
	return nil
}

func lackOfNodes(v *registry.View, d registry.Definition) string {
	switch named := named(v, d); {
	case roster.Eligible(v, d.Allowed(d.ID)) != nil:
		return ""
	case named == nil && len(d.Nodes) > 0:
		return fmt.Sprintf("its 'nodes' are %s, and none is here. Start one, or ALTER that option", strings.Join(d.Nodes, ", "))
	default:
		return fmt.Sprintf("it needs a node whose binary has %s", strings.Join(leastLacked(named, d), " and "))
	}
}

func (l *Leader) lackOfFiles(p *plan.Plan) string {
	var err error
	paths := []string{p.Path}
	for _, t := range p.Tables {
		paths = append(paths, t.Path)
	}
	for _, path := range paths {
		if path != "" {
			err = cmp.Or(err, l.Files.Check(path))
		}
	}
	if err != nil {
		return err.Error()
	}
	return ""
}
