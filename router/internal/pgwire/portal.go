package pgwire

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/router/session"
)

// portal is a statement with its arguments.
type portal struct {
	output
	statement session.Statement
	args      []*column.Vector
	ended     bool
}

func (c *conn) bind(ctx context.Context, m *pgproto3.Bind) error {
	from, err := c.statement(m.PreparedStatement)
	switch name := m.DestinationPortal; {
	case err != nil:
		return err
	case len(m.Parameters) != len(from.oids):
		return sqlstate.Errorf(protocolViolation, "the bind message has %d parameters, and the statement takes %d", len(m.Parameters), len(from.oids))
	case name == "":
		c.closePortal("")
	case c.portals[name] != nil:
		return sqlstate.Errorf(duplicateCursor, "portal %q already exists", name)
	case len(c.portals) >= maxPortals:
		return sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "a connection may have %d portals: close some", maxPortals)
	}
	if err := formats(m.ParameterFormatCodes).check(len(m.Parameters), "parameters"); err != nil {
		return err
	}
	p := c.spare
	if c.spare = nil; p == nil {
		p = &portal{}
	}
	*p = portal{conn: c, formats: m.ResultFormatCodes, args: p.args}
	if p.statement, err = c.fitted(ctx, from, m); err != nil {
		return err
	}
	if err := p.decode(from.oids, m); err != nil {
		return err
	}
	c.portals[m.DestinationPortal] = p
	c.send(&pgproto3.BindComplete{})
	return nil
}

func (p *portal) decode(oids []uint32, m *pgproto3.Bind) error {
	types := p.statement.Params()
	p.args = slices.Grow(p.args[:0], len(types))[:len(types)]
	for i, t := range types {
		if p.args[i] == nil || cap(p.args[i].Bytes) > flushBytes {
			p.args[i] = &column.Vector{}
		}
		v := p.args[i]
		v.Type = t
		var err *sqlstate.Error
		switch v.Reset(); {
		case m.Parameters[i] == nil:
			v.AppendNull()
		case formats(m.ParameterFormatCodes).binary(i):
			err = p.values.Binary(v, oids[i], m.Parameters[i])
		default:
			err = p.values.Text(v, m.Parameters[i])
		}
		if err != nil {
			err.Message = fmt.Sprintf("parameter $%d: %s", i+1, err.Message)
			return err
		}
	}
	return nil
}

func (c *conn) portal(name string) (*portal, error) {
	if p := c.portals[name]; p != nil {
		return p, nil
	}
	return nil, sqlstate.Errorf(invalidCursorName, "portal %q does not exist", name)
}

func (c *conn) execute(ctx context.Context, m *pgproto3.Execute) error {
	p, err := c.portal(m.Portal)
	limit, suspended := max(int64(int32(m.MaxRows)), 0), false
	switch {
	case err != nil:
		return err
	case p.ended && p.hasRows && p.command != "":
		return p.Done(p.command, 0)
	case p.ended:
		return sqlstate.Errorf(objectNotInPrerequisiteState, "portal %q has been run", m.Portal)
	case p.suspension == nil && limit == 0:
		err = p.statement.Run(ctx, p.args, &p.output)
	default:
		suspended, err = p.advance(limit)
	}
	if p.ended = !suspended; suspended {
		c.send(&pgproto3.PortalSuspended{})
	} else if err == nil && p.command == "" {
		c.send(&pgproto3.EmptyQueryResponse{})
	}
	return err
}

func (c *conn) closePortal(name string) {
	if p := c.portals[name]; p != nil {
		p.abandon()
		delete(c.portals, name)
		c.spare = p
	}
}

func (c *conn) closePortals() {
	c.closePortal("")
	if len(c.portals) > 0 {
		for name := range c.portals {
			c.closePortal(name)
		}
	}
}
