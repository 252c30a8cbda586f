package tablelog

import (
	"bytes"
	"encoding/binary"
	"encoding/json/v2"
	"errors"
	"fmt"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/partition"
)

// The operators under which a table's records are stored. docs/formats.md has their bytes.
const (
	// headerOperator is only in segments, and changesOperator moves there from the manifest.
	headerOperator = iota
	changesOperator
	streamsOperator
	receiptsOperator
	outboxOperator
	baseOperator
	totalsOperator
)

// The spaces of changesOperator: changes themselves, and those that are in an object of their own.
const (
	inlineSpace = iota
	uploadedSpace
)

// Log is a table's as any node finds it.
type Log struct {
	Store store.Tree
	ID    string
	// Last returns a commit that is no older than the call.
	Last func() (checkpoint.Commit, error)
}

// bulk has the objects that no manifest lists: large changes, and the pieces of bases. Each
// is named for the epoch that its writer had reached, and goes once a later base is committed.
func (l Log) bulk() store.Store { return l.Store.Sub(BulkDir) }

// Upload stores changes that were made on top of an epoch, or a piece of that epoch's base.
// They count only once a commit names them.
func (l Log) Upload(epoch uint64, c Changes) (checkpoint.Object, error) {
	return checkpoint.NewWriter(l.bulk(), l.ID, epoch).Write([]checkpoint.Section{{Records: c}})
}

func (l Log) download(o checkpoint.Object) (c Changes, _ error) {
	s, err := checkpoint.OpenSnapshot(l.bulk(), []checkpoint.Object{o})
	if err != nil {
		return nil, err
	}
	sections, err := s.Sections(checkpoint.Address{})
	if len(sections) > 0 {
		c = sections[0]
	}
	return c, errors.Join(err, s.Close())
}

// Size is how much there is of some rows.
type Size struct {
	Rows int64 `json:"rows"`
	// Bytes counts keys too.
	Bytes int64 `json:"bytes"`
}

// Plus returns the sum.
func (s Size) Plus(o Size) Size { return Size{s.Rows + o.Rows, s.Bytes + o.Bytes} }

// Minus returns the difference.
func (s Size) Minus(o Size) Size { return Size{s.Rows - o.Rows, s.Bytes - o.Bytes} }

// SizeOf returns that of one row, or of none.
func SizeOf(key, row []byte) Size {
	if row == nil {
		return Size{}
	}
	return Size{1, int64(len(key) + len(row))}
}

// stream is the changes that one partition has had. It outlives the partition, so that
// splitting and merging need move nothing.
type stream struct {
	// Low and High are the least and the greatest key in them, and Epoch that of the last.
	Low   []byte `json:"low,omitempty"`
	High  []byte `json:"high,omitempty"`
	Epoch uint64 `json:"epoch"`
	// Size is that of the partition's rows.
	Size
}

// concerns reports whether the stream may have changes to a span that are later than an epoch.
func (s stream) concerns(span partition.Span, epoch uint64) bool {
	return s.Epoch > epoch && span.Below(s.Low) && bytes.Compare(span.From, s.High) <= 0
}

func (s stream) encode() []byte {
	b := binary.AppendVarint(binary.AppendVarint(binary.AppendUvarint(nil, s.Epoch), s.Rows), s.Bytes)
	return Changes(b).Add(s.Low, s.High)
}

func decodeStream(b []byte) (s stream) {
	var n int
	s.Epoch, n = binary.Uvarint(b)
	for _, number := range []*int64{&s.Rows, &s.Bytes} {
		b = b[n:]
		*number, n = binary.Varint(b)
	}
	s.Low, s.High, _ = Changes(b[n:]).Cut()
	return s
}

type streams = map[partition.ID]stream

func readStreams(s *checkpoint.Snapshot) (streams, error) {
	all := streams{}
	records, err := s.Latest(checkpoint.Address{Operator: streamsOperator})
	for _, r := range records {
		all[partition.ID(be.Uint32(r.Key))] = decodeStream(r.Value)
	}
	return all, err
}

var be = binary.BigEndian

// header begins a segment. It has the last epoch in it, and the streams as of that.
type header struct {
	Through uint64  `json:"through"`
	Streams streams `json:"streams"`
}

// Piece is a part of a base.
type Piece struct {
	From   []byte            `json:"from"`
	To     []byte            `json:"to"`
	Object checkpoint.Object `json:"object"`
}

// totals are what the keeper must remember besides.
type totals struct {
	// Logged is the size of the changes since the base, and Base that of the base.
	Logged int64 `json:"logged"`
	Base   int64 `json:"base"`
	// Attempt is the latest that has written.
	Attempt uint64 `json:"attempt"`
}

type document interface{ header | totals | []Piece }

// sectionOf returns the section that sets an operator's one record, which is JSON.
func sectionOf[T document](operator uint64, value T) checkpoint.Section {
	encoded, _ := json.Marshal(value) // These types always encode.
	var c checkpoint.Changes
	c.Add(checkpoint.Record{Op: checkpoint.Put, Value: encoded}, nil)
	return checkpoint.Section{Operator: operator, Records: c.Bytes}
}

func readDocument[T document](s *checkpoint.Snapshot, operator uint64) (value T, _ error) {
	records, err := s.Latest(checkpoint.Address{Operator: operator})
	if err != nil || len(records) == 0 {
		return value, err
	}
	if err := json.Unmarshal(records[0].Value, &value); err != nil {
		return value, fmt.Errorf("%w: %w", checkpoint.ErrDamaged, err)
	}
	return value, nil
}

func encodeObject(o checkpoint.Object) []byte {
	encoded, _ := json.Marshal(o) // It always encodes.
	return encoded
}

func decodeObject(data []byte) (o checkpoint.Object, err error) {
	err = json.Unmarshal(data, &o)
	return o, err
}
