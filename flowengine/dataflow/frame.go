package dataflow

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/operator"
)

// A frame is keyed rows in their column form, and the watermark after them. All numbers
// are little-endian:
//
//	watermark (8 bytes), rows (4), whether the epoch ends (1)
//	each row's hash (8), then each one's time (8), then space (1)
//	where each key ends (4), then where each value ends (4)
//	the keys' bytes, then the values'
const (
	frameHeaderBytes = 8 + 4 + 1
	frameRowBytes    = 8 + 8 + 1 + 4 + 4
	// These are far above what a sender gathers, and bound what a wrong frame can allocate.
	maxFrameRows  = 1 << 22
	maxFrameBytes = 1 << 30
)

var (
	le           = binary.LittleEndian
	errMalformed = errors.New("a frame of rows is malformed")
)

type frameWriter struct {
	w       *bufio.Writer
	numbers []byte
}

// write adds a frame, which has no rows if b is nil.
func (f *frameWriter) write(b *operator.Batch, watermark int64, endsEpoch bool) error {
	var header [frameHeaderBytes]byte
	le.PutUint64(header[:], uint64(watermark))
	if endsEpoch {
		header[12] = 1
	}
	if b == nil {
		_, err := f.w.Write(header[:])
		return err
	}
	le.PutUint32(header[8:], uint32(b.Len))
	k, out := b.Keyed(), f.numbers[:0]
	out = append(out, header[:]...)
	for _, col := range [...]*column.Vector{k.Hashes, k.Times} {
		for _, v := range col.Ints {
			out = le.AppendUint64(out, uint64(v))
		}
	}
	for _, space := range k.Spaces.Ints {
		out = append(out, byte(space))
	}
	for _, col := range [...]*column.Vector{k.Keys, k.Values} {
		for _, end := range col.Offsets[1:] {
			out = le.AppendUint32(out, uint32(end))
		}
	}
	f.numbers = out
	_, _ = f.w.Write(out) // The first error sticks.
	_, _ = f.w.Write(k.Keys.Bytes)
	_, err := f.w.Write(k.Values.Bytes)
	return err
}

type frameReader struct {
	r       *bufio.Reader
	numbers []byte
}

// read makes a keyed batch the next frame's rows.
func (f *frameReader) read(b *operator.Batch) (watermark int64, endsEpoch bool, err error) {
	if f.numbers, err = f.fill(f.numbers, frameHeaderBytes); err != nil {
		return 0, false, err
	}
	watermark, rows, endsEpoch := int64(le.Uint64(f.numbers)), int(le.Uint32(f.numbers[8:])), f.numbers[12] == 1
	if rows > maxFrameRows || f.numbers[12] > 1 {
		return 0, false, errMalformed
	}
	if f.numbers, err = f.fill(f.numbers, rows*frameRowBytes); err != nil {
		return 0, false, err
	}
	b.Reset()
	k, in := b.Keyed(), f.numbers
	for _, col := range [...]*column.Vector{k.Hashes, k.Times} {
		for row := range rows {
			col.Ints = append(col.Ints, int64(le.Uint64(in[8*row:])))
		}
		in = in[8*rows:]
	}
	for _, space := range in[:rows] {
		k.Spaces.Ints = append(k.Spaces.Ints, int64(space))
	}
	in = in[rows:]
	for _, col := range [...]*column.Vector{k.Keys, k.Values} {
		for row := range rows {
			col.Offsets = append(col.Offsets, int(le.Uint32(in[4*row:])))
		}
		if in = in[4*rows:]; !slices.IsSorted(col.Offsets) || col.Offsets[rows] > maxFrameBytes {
			return 0, false, errMalformed
		}
		if col.Bytes, err = f.fill(col.Bytes, col.Offsets[rows]); err != nil {
			return 0, false, err
		}
	}
	b.Len = rows
	return watermark, endsEpoch, nil
}

// fill returns the next n bytes, in buf's memory if that is large enough. It takes more
// only as they come, since n may be wrong.
func (f *frameReader) fill(buf []byte, n int) (_ []byte, err error) {
	for buf = buf[:0]; err == nil && len(buf) < n; {
		from, size := len(buf), min(n-len(buf), max(len(buf), senderBytes))
		buf = slices.Grow(buf, size)[:from+size]
		_, err = io.ReadFull(f.r, buf[from:])
	}
	return buf, err
}
