// Package route is the one piece of routing logic, which routers, nodes and the Go
// client share: it checks rows against their table, finds their partitions, and sends
// them to the owners until those have them. Storing rows is package rowlog's.
package route

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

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

// Schemes names the kinds of scheme as the contract does.
var Schemes = map[partition.Kind]weirv1.Scheme{
	partition.ByHash:  weirv1.Scheme_SCHEME_HASH,
	partition.ByRange: weirv1.Scheme_SCHEME_RANGE,
	partition.ByList:  weirv1.Scheme_SCHEME_LIST,
}

// Table is one version of a table's map, ready to route by. Any goroutine may use it.
type Table struct {
	Name string
	*weirv1.GetMapResponse

	locate   func(key []byte) (partition.ID, bool)
	decoders sync.Pool
}

// NewTable checks and compiles a map.
func NewTable(name string, m *weirv1.GetMapResponse) (*Table, error) {
	var scheme partition.Scheme
	for kind, named := range Schemes {
		if named == m.Scheme {
			scheme.Kind = kind
		}
	}
	for _, p := range m.Partitions {
		scheme.Keys = append(scheme.Keys, p.Keys)
	}
	if scheme.Kind == "" || scheme.Len() == 0 || scheme.Kind != partition.ByHash && len(m.Key) == 0 ||
		slices.ContainsFunc(m.Key, func(i uint32) bool { return int(i) >= len(m.Columns) }) {
		return nil, fmt.Errorf("the map of %s is of a kind that this version of Weir does not know", name)
	}
	fields := make([]column.Field, len(m.Columns))
	for i, c := range m.Columns {
		t, err := column.ParseType(c.Type)
		if err != nil {
			return nil, fmt.Errorf("the column %s of %s: %w", c.Name, name, err)
		}
		fields[i] = column.Field{Name: c.Name, Type: t, NotNull: c.NotNull}
	}
	t := &Table{Name: name, GetMapResponse: m, locate: scheme.Locator()}
	t.decoders.New = func() any {
		return jsonl.NewDecoder(fields, slices.Repeat([]bool{true}, len(fields)), jsonl.Options{TimestampUnit: time.Duration(m.TimestampUnit)})
	}
	return t, nil
}

// chunkBytes is how much is decoded at once, so that its columns stay in a core's cache.
const chunkBytes = 128 << 10

// Split sorts JSON lines into their partitions, each in order, and leaves out those
// that do not fit the table. It is an error if there are too many of those.
func (t *Table) Split(producer string, data []byte) ([]rowlog.Part, []*weirv1.Refusal, error) {
	decoder, _ := t.decoders.Get().(*jsonl.Decoder)
	defer t.decoders.Put(decoder)
	s := splitting{Table: t, parts: make([]rowlog.Part, len(t.Partitions)), key: partition.AppendText(nil, []byte(producer))}
	for rest := data; len(rest) > 0; {
		size := min(len(rest), chunkBytes)
		size += len(firstLine(rest[size:]))
		size = min(size+1, len(rest))
		s.add(rest[:size], decoder.Decode(rest[:size]))
		if rest = rest[size:]; len(s.refused) > weirv1.MaxRefused {
			return nil, nil, status.Errorf(codes.InvalidArgument, "more than %d lines do not fit the table %s, so none was stored. The first is line %d: %s",
				weirv1.MaxRefused, t.Name, s.refused[0].Line, Describe(s.refused[0]))
		}
		if size == len(data)-len(rest) {
			s.reserve(len(rest), size)
		}
	}
	return slices.DeleteFunc(s.parts, func(p rowlog.Part) bool { return p.Rows == 0 }), s.refused, nil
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
	parts   []rowlog.Part
	refused []*weirv1.Refusal
	lines   int
	key     []byte
}

func (s *splitting) add(chunk []byte, decoded *format.Decoded) {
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
		line := bytes.TrimPrefix(firstLine(chunk[place.Offset:]), []byte("\ufeff"))
		part := &s.parts[id]
		part.ID, part.Rows = id, part.Rows+1
		part.Lines = append(append(part.Lines, bytes.TrimSuffix(line, []byte("\r"))...), '\n')
	}
	slices.SortFunc(s.refused[before:], func(a, b *weirv1.Refusal) int { return cmp.Compare(a.Line, b.Line) })
	s.lines += decoded.Newlines
}

// reserve makes room for the rest of the data, in the shares that the first chunk had.
func (s *splitting) reserve(rest, first int) {
	for i := range s.parts {
		part := &s.parts[i]
		part.Lines = slices.Grow(part.Lines, int(1.25*float64(rest)*float64(len(part.Lines))/float64(first)))
	}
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
