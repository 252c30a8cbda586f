package session

import (
	"context"
	"slices"

	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/partition/registry"
)

// place is where a statement runs. A query runs in the greatest of its tables' places.
type place int

const (
	// anywhere is for a query that names no table that there is.
	anywhere place = iota
	onRows
	onLeader
	inSession
)

// placeOf returns a statement's place, once some tables have been created or dropped. It asks
// etcd before it takes a query for one about a stream, or about nothing.
func (s *session) placeOf(ctx context.Context, node syntax.Statement, changed map[string]place) place {
	switch n := node.(type) {
	case *syntax.Insert:
		names := []syntax.Name{n.Into.Name}
		if n.Query != nil {
			names = append(names, n.Query.Tables()...)
		}
		return max(onRows, s.placeOfNames(ctx, names, changed))
	case *syntax.Update, *syntax.Delete, *syntax.Copy:
		return onRows
	case *syntax.Set, *syntax.Reset, *syntax.ShowSetting, *syntax.Begin, *syntax.SetTransaction,
		*syntax.Commit, *syntax.Rollback, *syntax.Deallocate, *syntax.DiscardAll:
		return inSession
	case *syntax.Explain:
		return s.placeOf(ctx, n.Of, changed)
	case *syntax.Query:
		return s.placeOfNames(ctx, n.Tables(), changed)
	default:
		return onLeader
	}
}

func (s *session) placeOfNames(ctx context.Context, names []syntax.Name, changed map[string]place) place {
	found := s.placeOfTables(s.Site.Mirror.View(), names, changed)
	if found != onRows && len(names) > 0 {
		found = s.placeOfTables(s.refreshed(ctx), names, changed)
	}
	return found
}

func (s *session) placeOfTables(v *registry.View, names []syntax.Name, changed map[string]place) (found place) {
	c, err := s.Site.Catalog(v)
	if err != nil {
		return onLeader // It will say so.
	}
	for _, name := range names {
		if p, ok := changed[catalog.Fold(name.Text)]; ok {
			found = max(found, p)
		} else if _, defined := v.Find(name.Text); defined {
			found = max(found, onRows)
			if slices.ContainsFunc(c.Behind([]syntax.Name{name}), func(table string) bool { return c.Stored(table) == nil }) {
				found = onLeader
			}
		}
	}
	return found
}

// allForLeader reports whether a script can be checked whole, and applied at once.
func (s *session) allForLeader(ctx context.Context, statements []syntax.Statement) bool {
	if len(statements) == 1 {
		return false // It comes to the same.
	}
	changed, needed := map[string]place{}, false
	for _, node := range statements {
		switch s.placeOf(ctx, node, changed) {
		case onRows, inSession:
			return false
		case onLeader:
			needed = true
		case anywhere:
			if q, ok := node.(*syntax.Query); ok && len(q.Tables()) == 0 {
				return false
			}
		}
		s.noteChange(ctx, node, changed)
	}
	return needed
}

// noteChange records the place of what a statement creates or drops.
func (s *session) noteChange(ctx context.Context, node syntax.Statement, changed map[string]place) {
	switch n := node.(type) {
	case *syntax.CreateTable:
		changed[catalog.Fold(n.Name.Text)] = placeOfNew(n.Options, false)
	case *syntax.CreateStreamingTable:
		changed[catalog.Fold(n.Name.Text)] = placeOfNew(n.Options, n.Flow || n.Insert != nil)
	case *syntax.CreateView:
		changed[catalog.Fold(n.Name.Text)] = max(onRows, s.placeOf(ctx, n.Query, changed))
	case *syntax.Drop:
		changed[catalog.Fold(n.Name.Text)] = anywhere
	case *syntax.DropView:
		changed[catalog.Fold(n.Name.Text)] = anywhere
	}
}

func placeOfNew(options []syntax.Option, hasSink bool) place {
	if hasSink || slices.ContainsFunc(options, func(o syntax.Option) bool { return catalog.Fold(o.Key.Text) == "connector" }) {
		return onLeader
	}
	return onRows
}

// onlyReads lists what does, so that a new kind of statement is refused to readers until it is added.
func onlyReads(node syntax.Statement) bool {
	switch node.(type) {
	case *syntax.Query, *syntax.Explain, *syntax.ShowTables, *syntax.ShowCreate, *syntax.ShowRejected,
		*syntax.ShowNodes, *syntax.ShowPartitions, *syntax.ShowHotKeys, *syntax.ShowIndexes, *syntax.ShowViews:
		return true
	default:
		return false
	}
}

func writesRows(node syntax.Statement) bool {
	switch node.(type) {
	case *syntax.Insert, *syntax.Update, *syntax.Delete, *syntax.Copy:
		return true
	default:
		return false
	}
}

// changeOf returns the command of a statement that changes the catalog, or else "".
func changeOf(node syntax.Statement) string {
	kind := func(streaming, flow bool) string {
		if flow {
			return "FLOW"
		} else if streaming {
			return "STREAMING TABLE"
		}
		return "TABLE"
	}
	switch n := node.(type) {
	case *syntax.CreateTable:
		return "CREATE TABLE"
	case *syntax.CreateStreamingTable:
		return "CREATE " + kind(true, n.Flow)
	case *syntax.Drop:
		return "DROP " + kind(n.Streaming, n.Flow)
	case *syntax.Alter:
		return "ALTER " + kind(n.Streaming, n.Flow)
	case *syntax.Pause:
		return "ALTER " + kind(true, n.Flow)
	case *syntax.AddColumn:
		return "ALTER TABLE"
	case *syntax.CreateView:
		return "CREATE VIEW"
	case *syntax.DropView:
		return "DROP VIEW"
	case *syntax.CreateIndex:
		return "CREATE INDEX"
	case *syntax.DropIndex:
		return "DROP INDEX"
	default:
		return ""
	}
}

// commandOf returns what PostgreSQL would call a statement that is not about the session, and
// whether it would count its rows.
func commandOf(node syntax.Statement) (command string, counted bool) {
	switch n := node.(type) {
	case *syntax.Query:
		return "SELECT", true
	case *syntax.Insert:
		return "INSERT", true
	case *syntax.Update:
		return "UPDATE", true
	case *syntax.Delete:
		if n.Truncate {
			return "TRUNCATE TABLE", false
		}
		return "DELETE", true
	case *syntax.Copy:
		return "COPY", true
	case *syntax.Explain:
		return "EXPLAIN", false
	}
	if change := changeOf(node); change != "" {
		return change, false
	}
	return "SHOW", false
}
