// Package grpclog is the 'grpc' connector: a table's log in the cluster, as a source
// in which each partition is a split, and as a sink. The log itself is package rowlog's.
package grpclog

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/rowlog"
	"github.com/weirstream/weir/partition"
)

// Source reads a log from its oldest row.
type Source struct {
	Table string
	// ID is the log's. Positions have it, since a table that is created again keeps its name.
	ID     string
	Reader *rowlog.Reader
}

// Offsets returns that of the row which a pipeline reads next in each partition, given
// where the rows that are kept begin and the pipeline's saved positions.
func (s Source) Offsets(starts []checkpoint.End, saved map[string][]byte) []uint64 {
	offsets := make([]uint64, len(starts))
	for id, start := range starts {
		offsets[id] = start.Rows()
		position := saved[s.splitName(id)]
		offset, size := binary.Uvarint(position)
		// A position from before they had ids is taken to be of this log.
		if size > 0 && (size == len(position) || string(position[size:]) == s.ID) {
			offsets[id] = offset
		}
	}
	return offsets
}

func (s Source) splitName(id int) string { return fmt.Sprintf("%s/%d", s.Table, id) }

// Open implements connector.Source.
func (s Source) Open(saved map[string][]byte) (splits []connector.Split, err error) {
	starts, _, err := s.Reader.Extent()
	for id, offset := range s.Offsets(starts, saved) {
		splits = append(splits, split{s.splitName(id), s.ID, s.Reader.Cursor(partition.ID(id), offset)})
	}
	return splits, err
}

// Resume implements connector.Source.
func (s Source) Resume(name string, position []byte) (connector.Split, error) {
	id, err := strconv.ParseUint(strings.TrimPrefix(name, s.Table+"/"), 10, 32)
	offset, _ := binary.Uvarint(position)
	return split{name, s.ID, s.Reader.Cursor(partition.ID(id), offset)}, err
}

type split struct {
	name, log string
	cursor    *rowlog.Cursor
}

func (s split) Name() string { return s.name }
func (s split) Position() []byte {
	return append(binary.AppendUvarint(nil, s.cursor.Offset()), s.log...)
}
func (s split) Remaining() int64   { return s.cursor.Remaining() }
func (s split) LinesBefore() int64 { return int64(s.cursor.Offset()) }

func (s split) Read(buf []byte, limit int, wake func()) (connector.Chunk, error) {
	data, err := s.cursor.Read(buf[:0], limit, wake)
	return connector.Chunk{Data: data, Silent: s.cursor.Silent()}, err
}

func (s split) Close() error {
	s.cursor.Close()
	return nil
}
