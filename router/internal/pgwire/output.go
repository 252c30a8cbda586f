package pgwire

import (
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/router/internal/pgvalue"
	"github.com/weirstream/weir/router/session"
)

// flushBytes is how much of a result is gathered for one write.
const flushBytes = 64 << 10

// formats says which values are in binary: there is a code for each, one for all, or none.
type formats []int16

func (f formats) binary(i int) bool {
	return len(f) > 0 && f[min(i, len(f)-1)] == pgproto3.BinaryFormat
}

func (f formats) check(count int, of string) error {
	if len(f) > 1 && len(f) != count {
		return sqlstate.Errorf(protocolViolation, "the bind message has %d formats for %d %s", len(f), count, of)
	}
	for _, code := range f {
		if code != pgproto3.TextFormat && code != pgproto3.BinaryFormat {
			return sqlstate.Errorf(sqlstate.InvalidParameterValue, "there is no format with the code %d", code)
		}
	}
	return nil
}

// output is the session.Output of a simple query or of a portal.
type output struct {
	*conn
	// describes says that columns are sent with their rows, and not on request.
	describes bool
	formats   formats
	// suspension is set if the client takes the rows a few at a time.
	suspension *suspension
	// command is the last that was Done, and hasRows says that it began with Columns.
	command string
	hasRows bool
}

func (o *output) Columns(fields []column.Field) error {
	if o.hasRows = true; o.describes {
		o.sendFields(fields, nil)
	}
	return o.formats.check(len(fields), "columns")
}

func (c *conn) sendFields(fields []column.Field, f formats) {
	if fields == nil {
		c.send(&pgproto3.NoData{})
		return
	}
	// libpq asks at each execution, so the memory is used again.
	description := &c.description
	description.Fields = slices.Grow(description.Fields[:0], len(fields))[:len(fields)]
	for i, field := range fields {
		oid := pgvalue.OID(field.Type)
		description.Fields[i] = pgproto3.FieldDescription{
			Name:        append(description.Fields[i].Name[:0], sendable(field.Name)...),
			DataTypeOID: oid, DataTypeSize: pgvalue.Size(oid), TypeModifier: pgvalue.Modifier(field.Type),
		}
		if f.binary(i) {
			description.Fields[i].Format = pgproto3.BinaryFormat
		}
	}
	c.send(description)
}

// Rows spells DataRows itself: pgproto3's would have each value copied once more.
func (o *output) Rows(b *column.Batch) error {
	for row := range b.Len {
		start := len(o.out)
		out := wire.AppendUint16(append(o.out, 'D', 0, 0, 0, 0), uint16(len(b.Cols)))
		for i, v := range b.Cols {
			out = pgvalue.Append(out, v, row, o.formats.binary(i))
		}
		wire.PutUint32(out[start+1:], uint32(len(out)-start-1))
		if o.out = out; len(out) >= flushBytes {
			if err := o.Flush(); err != nil {
				return err
			}
		}
		if o.suspension != nil {
			if err := o.suspension.count(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *output) Done(command string, count int64) error {
	if o.command = command; o.suspension != nil && o.hasRows && count != session.NoCount {
		count = o.suspension.sent
	}
	start := len(o.out)
	out := append(append(o.out, 'C', 0, 0, 0, 0), command...)
	if command == "INSERT" {
		out = append(out, " 0"...) // It was once the row's object id.
	}
	if count != session.NoCount {
		out = strconv.AppendInt(append(out, ' '), count, 10)
	}
	out = append(out, 0)
	wire.PutUint32(out[start+1:], uint32(len(out)-start-1))
	if o.out = out; len(out) >= flushBytes {
		return o.Flush()
	}
	return nil
}

func (o *output) Notice(severity session.Severity, message string) error {
	code := "00000"
	if severity == session.Warning {
		code = "01000"
	}
	o.send(&pgproto3.NoticeResponse{Severity: string(severity), SeverityUnlocalized: string(severity), Code: code, Message: sendable(message)})
	return nil
}

func (o *output) Deallocate(name string) error {
	if name == "" {
		clear(o.statements)
		return nil
	}
	_, err := o.statement(name)
	delete(o.statements, name)
	return err
}
