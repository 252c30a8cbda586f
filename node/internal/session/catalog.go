package session

import (
	"cmp"
	"context"
	"fmt"

	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/node/internal/session/pgcatalog"
	"github.com/weirstream/weir/node/internal/statement"
	front "github.com/weirstream/weir/router/session"
)

// aboutCatalog returns the statement of a query about PostgreSQL's own catalog, or else nil.
func (s *session) aboutCatalog(sql string) front.Statement {
	ask := pgcatalog.Recognize(sql)
	if ask == nil {
		return nil
	}
	return &plainStatement{hasRows: true, run: func(ctx context.Context, out front.Output) error {
		if s.block == front.Failed {
			return errFailedBlock
		}
		answer, err := ask(pgcatalog.Server{
			User: s.client.User, Database: s.client.Database, ID: s.client.ID, Setting: s.lookUp,
			Relations: func() ([]pgcatalog.Relation, error) { return s.relations(ctx) },
		})
		if err == nil {
			err = out.Columns(answer.Fields)
		}
		if err == nil {
			err = out.Rows(&answer.Batch)
		}
		if err != nil {
			return err
		}
		return out.Done("SELECT", int64(answer.Len))
	}}
}

func (s *session) relations(ctx context.Context) (all []pgcatalog.Relation, _ error) {
	c, err := s.Site.Catalog(s.refreshed(ctx))
	if err != nil {
		return nil, err
	}
	for _, r := range c.Relations() {
		all = append(all, s.relation(r, c.Stored(r.Name)))
	}
	return all, nil
}

// relation describes a table, and t is that if it is stored.
func (s *session) relation(from statement.Relation, t *stored.Table) pgcatalog.Relation {
	r := pgcatalog.Relation{Name: from.Name, Kind: "table", PartitionKey: from.Partitioning}
	for i, f := range from.Fields {
		r.Columns = append(r.Columns, pgcatalog.Column{Field: f, Default: from.Defaults[i]})
	}
	if from.Streaming {
		r.Kind = "streaming table"
	}
	if from.View {
		r.Kind = "view"
		return r
	} else if t == nil {
		r.Kind += " (" + from.Connector + ")"
		return r
	}
	columns := func(numbers []int) (found []pgcatalog.Column) {
		for _, i := range numbers {
			found = append(found, pgcatalog.Column{Field: t.Fields[i]})
		}
		return found
	}
	if len(from.Key) > 0 {
		r.Indexes = append(r.Indexes, pgcatalog.Index{Name: t.Name + "_pkey", Columns: columns(t.Key), Primary: true, Ready: true})
	}
	for _, x := range from.Indexes {
		r.Indexes = append(r.Indexes, pgcatalog.Index{Name: x.Name, Columns: columns(x.Columns), Global: x.Global, Ready: s.Rows.Ready(x)})
	}
	for _, p := range s.Rows.Partitions(t, nil) {
		r.Partitions = append(r.Partitions, fmt.Sprintf("%s: %s, on %s", cmp.Or(p.Name, fmt.Sprint(p.ID)), t.Keyspace.Bounds(p.Span), p.Owner))
	}
	return r
}
