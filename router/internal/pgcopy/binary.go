package pgcopy

import (
	"bytes"
	"encoding/binary"
	"io"
)

const signature = "PGCOPY\n\xff\r\n\x00"

var wire = binary.BigEndian

func (d *Decoder) cutBinary() (size int, rows int64, err error) {
	data := d.data
	d.cells = d.cells[:0]
	switch {
	case !d.begun:
		size, err = d.cutSignature()
		return size, 0, err
	case len(data) == 0 && d.last: // Like PostgreSQL, do without the trailer: pgx sends none.
		return 0, 0, io.EOF
	case len(data) < 2:
		return 0, 0, errShort
	}
	switch count := int(int16(wire.Uint16(data))); {
	case count == -1 && len(data) > 2:
		return 0, 0, d.malformed("", "there is data after the end marker")
	case count == -1 && d.last:
		return 0, 0, io.EOF
	case count == -1:
		return 0, 0, errShort
	case count != len(d.fields):
		return 0, 0, d.malformed("", "there are %d values for %d columns", count, len(d.fields))
	}
	data = data[2:]
	for i := range d.fields {
		if len(data) < 4 {
			return 0, 0, errShort
		}
		length := int(int32(wire.Uint32(data)))
		switch data = data[4:]; {
		case length == -1:
			d.cells = append(d.cells, nil)
		case length < 0:
			return 0, 0, d.malformed("", "column %s has a length of %d", d.fields[i].Name, length)
		case length > len(data):
			return 0, 0, errShort
		default:
			d.cells, data = append(d.cells, data[:length]), data[length:]
		}
	}
	return len(d.data) - len(data), 1, nil
}

// cutSignature checks the header: a signature, flags, and an extension after its length.
func (d *Decoder) cutSignature() (size int, err error) {
	const fixed = len(signature) + 8
	switch {
	case len(d.data) < fixed && !d.last:
		return 0, errShort
	case len(d.data) < fixed || !bytes.HasPrefix(d.data, []byte(signature)):
		return 0, d.malformed("For text, leave FORMAT binary out.", "the data does not begin as a binary COPY does")
	case wire.Uint16(d.data[len(signature):]) != 0:
		return 0, d.malformed("", "the header has flags that Weir does not know")
	}
	if size = fixed + int(wire.Uint32(d.data[fixed-4:])); size > len(d.data) {
		return 0, errShort
	}
	d.begun = true
	return size, nil
}
