package route

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/format/jsonl"
	"github.com/weirstream/weir/flowengine/rowkey"
	"github.com/weirstream/weir/internal/rowlog"
	"github.com/weirstream/weir/partition"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// chunkBytes is how much is decoded at once, so that its columns stay in a core's cache.
const chunkBytes = 128 << 10

// Split sorts JSON lines into their partitions, each in order, and leaves out those
// that do not fit the table. It is an error if there are too many of those. The parts may share
// the data's memory.
func (t *Table) Split(producer string, data []byte) ([]rowlog.Part, []*weirv1.Refusal, error) {
	decoder, _ := t.decoders.Get().(*jsonl.Decoder)
	defer t.decoders.Put(decoder)
	s := splitting{Table: t, data: data, sizes: make([]int, len(t.Partitions)), parts: make([]rowlog.Part, len(t.Partitions)), key: partition.AppendText(nil, []byte(producer))}
	for rest := data; len(rest) > 0; {
		size := min(len(rest), chunkBytes)
		size += len(firstLine(rest[size:]))
		size = min(size+1, len(rest))
		s.add(len(data)-len(rest), decoder.Decode(rest[:size]))
		if rest = rest[size:]; len(s.refused) > weirv1.MaxRefused {
			return nil, nil, status.Errorf(codes.InvalidArgument, "more than %d lines do not fit the table %s, so none was stored. The first is line %d: %s",
				weirv1.MaxRefused, t.Name, s.refused[0].Line, Describe(s.refused[0]))
		}
	}
	return s.gather(), s.refused, nil
}

// Describe returns what is wrong with a line.
func Describe(r *weirv1.Refusal) string {
	if r.Column == "" {
		return r.Reason
	}
	return r.Column + ": " + r.Reason
}

// splitting is a Split under way.
type splitting struct {
	*Table
	data  []byte
	parts []rowlog.Part
	// runs are where the parts' lines are in data, and sizes how many bytes each part has.
	runs    []run
	sizes   []int
	refused []*weirv1.Refusal
	lines   int
	key     []byte
}

// run is some consecutive lines of one partition, without the end of the last.
type run struct {
	id         partition.ID
	start, end int
}

var byteOrderMark = []byte("\ufeff")

// add takes the chunk at an offset in the data.
func (s *splitting) add(offset int, decoded *format.Decoded) {
	before := len(s.refused)
	for _, bad := range decoded.Bad {
		s.refuse(bad.Place, bad.Column, bad.Reason)
	}
	var cols []*column.Vector
	for _, i := range s.Key {
		cols = append(cols, decoded.Cols[i])
	}
	for row, place := range decoded.Places {
		if cols != nil {
			s.key = rowkey.Append(s.key[:0], cols, row)
		}
		id, ok := s.locate(s.key)
		if !ok {
			s.refuse(place, s.Columns[s.Key[0]].Name, "no partition takes "+spell(cols, row))
			continue
		}
		s.keep(id, offset+int(place.Offset))
	}
	slices.SortFunc(s.refused[before:], func(a, b *weirv1.Refusal) int { return cmp.Compare(a.Line, b.Line) })
	s.lines += decoded.Newlines
}

// keep notes that the line at an offset in the data goes to a partition.
func (s *splitting) keep(id partition.ID, offset int) {
	if bytes.HasPrefix(s.data[offset:], byteOrderMark) {
		offset += len(byteOrderMark)
	}
	end := offset + len(bytes.TrimSuffix(firstLine(s.data[offset:]), []byte("\r")))
	s.parts[id].ID = id
	s.parts[id].Rows++
	s.sizes[id] += end + 1 - offset
	if last := len(s.runs) - 1; last >= 0 && s.runs[last].id == id && s.runs[last].end+1 == offset {
		s.runs[last].end = end
	} else {
		s.runs = append(s.runs, run{id, offset, end})
	}
}

// gather gives the parts their lines. Those that come to an owner are sorted already, and stay where they are.
func (s *splitting) gather() []rowlog.Part {
	for _, r := range s.runs {
		part, size := &s.parts[r.id], s.sizes[r.id]
		if size == r.end+1-r.start && r.end < len(s.data) && s.data[r.end] == '\n' {
			part.Lines = slices.Clip(s.data[r.start : r.end+1])
			continue
		}
		if part.Lines == nil {
			part.Lines = make([]byte, 0, size)
		}
		part.Lines = append(append(part.Lines, s.data[r.start:r.end]...), '\n')
	}
	return slices.DeleteFunc(s.parts, func(p rowlog.Part) bool { return p.Rows == 0 })
}

// maxReason keeps an answer with the most refusals within the 4 MiB that a gRPC client takes by default.
const maxReason = 1 << 10

func (s *splitting) refuse(at format.Place, column, reason string) {
	reason = strings.ToValidUTF8(reason[:min(len(reason), maxReason)], "\ufffd")
	s.refused = append(s.refused, &weirv1.Refusal{Line: uint64(s.lines) + uint64(at.Line) + 1, Column: column, Reason: reason})
}

func spell(cols []*column.Vector, row int) string {
	values := make([]string, len(cols))
	for i, col := range cols {
		if values[i] = "NULL"; !col.Nulls.Has(row) {
			values[i] = fmt.Sprintf("%.60q", col.Format(nil, row))
		}
	}
	return strings.Join(values, ", ")
}

func firstLine(data []byte) []byte {
	line, _, _ := bytes.Cut(data, []byte("\n"))
	return line
}
