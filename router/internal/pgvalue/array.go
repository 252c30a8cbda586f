package pgvalue

import (
	"errors"
	"sync"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/sqlstate"
)

var errDimensions = errors.New("it has several dimensions: send it as JSON")

// arrayOIDs has the type of arrays of each type.
var arrayOIDs = map[uint32]uint32{
	pgtype.BoolOID: pgtype.BoolArrayOID, pgtype.Int2OID: pgtype.Int2ArrayOID, pgtype.Int4OID: pgtype.Int4ArrayOID, pgtype.Int8OID: pgtype.Int8ArrayOID,
	pgtype.Float4OID: pgtype.Float4ArrayOID, pgtype.Float8OID: pgtype.Float8ArrayOID, pgtype.NumericOID: pgtype.NumericArrayOID,
	pgtype.TextOID: pgtype.TextArrayOID, pgtype.VarcharOID: pgtype.VarcharArrayOID, pgtype.ByteaOID: pgtype.ByteaArrayOID,
	pgtype.JSONOID: pgtype.JSONArrayOID, pgtype.JSONBOID: pgtype.JSONBArrayOID, pgtype.UUIDOID: pgtype.UUIDArrayOID,
	pgtype.TimestampOID: pgtype.TimestampArrayOID, pgtype.TimestamptzOID: pgtype.TimestamptzArrayOID,
	pgtype.DateOID: pgtype.DateArrayOID, pgtype.TimeOID: pgtype.TimeArrayOID, pgtype.IntervalOID: pgtype.IntervalArrayOID,
}

// elementOIDs is the inverse of arrayOIDs.
var elementOIDs = func() map[uint32]uint32 {
	elements := map[uint32]uint32{}
	for element, array := range arrayOIDs {
		elements[array] = element
	}
	return elements
}()

var elementVectors = sync.Pool{New: func() any { return new(column.Vector) }}

// borrowElements returns an empty vector for those of an array, to be put back in elementVectors.
func borrowElements(array column.Type) *column.Vector {
	v := elementVectors.Get().(*column.Vector)
	v.Type, _ = array.Element()
	v.Reset()
	return v
}

// appendArray appends the count of dimensions, whether there are NULLs and the elements' type;
// then each dimension's length and first index; and then the elements.
func appendArray(dst []byte, v *column.Vector, row int) []byte {
	elements := borrowElements(v.Type)
	defer elementVectors.Put(elements)
	count := elements.AppendElements(v, row)
	dst = wire.AppendUint32(wire.AppendUint32(dst, uint32(min(count, 1))), uint32(min(len(elements.Nulls), 1)))
	if dst = wire.AppendUint32(dst, OID(elements.Type)); count > 0 {
		dst = wire.AppendUint32(wire.AppendUint32(dst, uint32(count)), 1)
	}
	for i := range count {
		dst = Append(dst, elements, i, true)
	}
	return dst
}

// array undoes appendArray.
func (d *Decoder) array(v *column.Vector, data []byte) *sqlstate.Error {
	const header, dimension = 12, 8
	malformed := func(cause error) *sqlstate.Error { return refuse("a binary value", v.Type, cause) }
	if len(data) < header || v.Type.Kind != column.Array {
		return malformed(errMalformed)
	}
	dimensions, oid, count := wire.Uint32(data), wire.Uint32(data[8:]), uint32(0)
	switch data = data[header:]; {
	case dimensions > 1:
		return malformed(errDimensions)
	case arrayOIDs[oid] == 0, len(data) < int(dimensions)*dimension:
		return malformed(errMalformed)
	case dimensions == 1:
		count, data = wire.Uint32(data), data[dimension:]
	}
	elements := borrowElements(v.Type)
	defer elementVectors.Put(elements)
	for ; count > 0 && len(data) >= 4; count-- {
		size := int(integer(data[:4]))
		if data = data[4:]; size == -1 {
			elements.AppendNull()
		} else if size < 0 || size > len(data) {
			return malformed(errMalformed)
		} else if err := d.Binary(elements, oid, data[:size]); err != nil {
			return err
		}
		data = data[max(size, 0):]
	}
	if count > 0 || len(data) > 0 {
		return malformed(errMalformed)
	}
	v.AppendArray(elements)
	return nil
}
