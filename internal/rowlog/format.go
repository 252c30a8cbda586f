package rowlog

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition"
)

// A log is a checkpoint with these addresses. It is a stored format, which
// docs/formats.md specifies.
const (
	// rowsOperator maps a big-endian offset to the lines from there on. Sealing moves
	// these records into a segment.
	rowsOperator = 1
	// producersOperator maps a producer's name to its history.
	producersOperator = 2
)

// MaxPartitions keeps a commit, which has the end of each, small.
const MaxPartitions = 1024

// boundary is a place in every partition, and is the one record at address zero. In a
// segment it is where that ends, and in the manifest where the rows that are kept begin.
type boundary struct {
	At []checkpoint.End `json:"at"`
	// Time is not before that of the last write before the boundary.
	Time time.Time `json:"time"`
}

func (b boundary) section() checkpoint.Section {
	value, _ := json.Marshal(b) // Numbers and the time now always encode.
	return checkpoint.Section{Records: put(nil, nil, value)}
}

// readBoundary returns a snapshot's, or else the start of a log with that many partitions.
func readBoundary(s *checkpoint.Snapshot, partitions int) (boundary, error) {
	b := boundary{At: make([]checkpoint.End, partitions)}
	records, err := s.Latest(checkpoint.Address{})
	if err != nil || len(records) == 0 {
		return b, err
	}
	if err := json.Unmarshal(records[0].Value, &b); err != nil || len(b.At) != partitions {
		return b, fmt.Errorf("%w: a log's boundary cannot be read", checkpoint.ErrDamaged)
	}
	return b, nil
}

// endsOf returns a commit's, which has none until its first write.
func endsOf(c checkpoint.Commit, partitions int) []checkpoint.End {
	if c.Ends == nil {
		return make([]checkpoint.End, partitions)
	}
	return slices.Clone(c.Ends)
}

func put(records, key, value []byte) []byte {
	changes := checkpoint.Changes{Bytes: records}
	changes.Add(checkpoint.Record{Op: checkpoint.Put, Key: key, Route: len(key), Value: value}, nil)
	return changes.Bytes
}

// run is consecutive rows of a partition.
type run struct {
	offset uint64
	lines  []byte
}

func rowsAt(id partition.ID) checkpoint.Address {
	return checkpoint.Address{Operator: rowsOperator, Partition: id}
}

func (r run) appendTo(records []byte) []byte {
	return put(records, binary.BigEndian.AppendUint64(nil, r.offset), r.lines)
}

// readRuns returns a partition's, in order.
func readRuns(s *checkpoint.Snapshot, id partition.ID) (runs []run, err error) {
	err = s.Replay(rowsAt(id), func(r checkpoint.Record) error {
		if len(r.Key) != 8 || len(r.Value) == 0 || r.Value[len(r.Value)-1] != '\n' {
			return errMalformed
		}
		runs = append(runs, run{binary.BigEndian.Uint64(r.Key), r.Value})
		return nil
	})
	return runs, err
}
