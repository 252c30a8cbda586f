package pgwire

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/router/internal/pgvalue"
	"github.com/weirstream/weir/router/session"
)

// prepared is what Parse makes.
type prepared struct {
	session.Statement
	sql string
	// oids are the parameters' types as the client knows them, and declared those that it chose.
	oids     []uint32
	declared []column.Type
	// numeric says that some are declared as that, whose scale only a value tells.
	numeric bool
}

func (c *conn) parse(ctx context.Context, m *pgproto3.Parse) (err error) {
	switch {
	case m.Name == "":
		delete(c.statements, "")
	case c.statements[m.Name] != nil:
		return sqlstate.Errorf(duplicatePreparedStatement, "prepared statement %q already exists", m.Name)
	case len(c.statements) >= maxStatements:
		return sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "a connection may have %d prepared statements: close some", maxStatements)
	}
	p := &prepared{sql: m.Query, oids: slices.Clone(m.ParameterOIDs), numeric: slices.Contains(m.ParameterOIDs, pgtype.NumericOID)}
	for i, oid := range p.oids {
		t, ok := pgvalue.Declared(oid)
		if !ok {
			return sqlstate.Errorf(sqlstate.FeatureNotSupported, "parameter $%d is of %s, which Weir does not have", i+1, typeName(oid))
		}
		p.declared = append(p.declared, t)
	}
	if p.Statement, err = c.session.Prepare(ctx, p.sql, p.declared); err != nil {
		return err
	}
	for i, t := range p.Params() {
		if i == len(p.oids) {
			p.oids = append(p.oids, pgvalue.OID(t))
		} else if i < len(p.declared) && p.declared[i].Kind == column.Null {
			p.oids[i] = pgvalue.OID(t)
		}
	}
	c.statements[m.Name] = p
	c.send(&pgproto3.ParseComplete{})
	return nil
}

func typeName(oid uint32) string {
	if t, ok := pgtype.NewMap().TypeForOID(oid); ok {
		return "the type " + t.Name
	}
	return "a type"
}

func (c *conn) statement(name string) (*prepared, error) {
	if p := c.statements[name]; p != nil {
		return p, nil
	}
	return nil, sqlstate.Errorf(invalidStatementName, "prepared statement %q does not exist", name)
}

// fitted returns the statement for some arguments, with each numeric one's own scale.
func (c *conn) fitted(ctx context.Context, p *prepared, m *pgproto3.Bind) (session.Statement, error) {
	if !p.numeric {
		return p.Statement, nil
	}
	declared := slices.Clone(p.declared)
	for i, t := range declared {
		if t.Kind == column.Decimal {
			declared[i] = pgvalue.NumericType(m.Parameters[i], formats(m.ParameterFormatCodes).binary(i))
		}
	}
	return c.session.Prepare(ctx, p.sql, declared)
}

func (c *conn) describe(ctx context.Context, m *pgproto3.Describe) error {
	switch m.ObjectType {
	case 'S':
		p, err := c.statement(m.Name)
		if err != nil {
			return err
		}
		fields, err := p.Fields(ctx)
		if err == nil {
			c.send(&pgproto3.ParameterDescription{ParameterOIDs: p.oids})
			c.sendFields(fields, nil)
		}
		return err
	case 'P':
		p, err := c.portal(m.Name)
		if err != nil {
			return err
		}
		fields, err := p.statement.Fields(ctx)
		if err == nil {
			c.sendFields(fields, p.formats)
		}
		return err
	default:
		return sqlstate.Errorf(protocolViolation, "cannot describe an object of kind %q", m.ObjectType)
	}
}

func (c *conn) close(m *pgproto3.Close) error {
	switch m.ObjectType {
	case 'S':
		delete(c.statements, m.Name)
	case 'P':
		c.closePortal(m.Name)
	default:
		return sqlstate.Errorf(protocolViolation, "cannot close an object of kind %q", m.ObjectType)
	}
	c.send(&pgproto3.CloseComplete{})
	return nil
}
