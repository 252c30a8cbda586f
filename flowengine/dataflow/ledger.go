package dataflow

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/internal/checkpoint"
)

// The ledger is the records at address zero, in these tables. They are a stored format.
var (
	// metaTable has the keys signatureKey, outlineKey and progressKey.
	metaTable = checkpoint.Table{Space: 0}
	// positionTable maps a table's name, a zero byte and a split's name to the
	// split's line count, watermark and connector's position.
	positionTable = checkpoint.Table{Space: 1}
	// rejectedTable maps a big-endian serial number to an operator.Rejection in JSON.
	rejectedTable = checkpoint.Table{Space: 2}
	// receiptTable has the receipts of output that may not have been published. Workers
	// write them with their changes, so that output does not pass through the coordinator.
	receiptTable = checkpoint.Table{Space: 3}
)

const (
	signatureKey = "signature"
	outlineKey   = "outline"
	progressKey  = "progress"
	// recordOverhead is at least what a record takes beyond its key and value.
	recordOverhead = 16
)

// progress is a pipeline's scalars.
type progress struct {
	Counts
	Watermark int64 `json:"watermark"`
	Latest    int64 `json:"latest"`
	// Watermarks has each keyed operator's.
	Watermarks map[uint64]int64 `json:"watermarks"`
	// Rejected is the serial number of the next rejected row.
	Rejected uint64 `json:"rejected"`
	// Finished says that the input had ended.
	Finished bool `json:"finished,omitempty"`
}

// ledger is all that a pipeline checkpoints apart from its operators' state.
type ledger struct {
	progress progress
	tables   map[checkpoint.Table]map[string][]byte
	bytes    int64
	changes  checkpoint.Changes
}

func readLedger(snapshot *checkpoint.Snapshot) (*ledger, error) {
	records, err := snapshot.Latest(checkpoint.Address{})
	if err != nil {
		return nil, err
	}
	l := &ledger{tables: map[checkpoint.Table]map[string][]byte{}}
	for _, r := range records {
		l.put(r.Table, string(r.Key), bytes.Clone(r.Value))
	}
	l.takeChanges()
	l.progress = progress{Watermark: operator.NoWatermark, Latest: operator.NoWatermark, Watermarks: map[uint64]int64{}}
	if saved, ok := l.tables[metaTable][progressKey]; ok {
		err = json.Unmarshal(saved, &l.progress)
	}
	return l, err
}

// put sets a value, and records that if it is a change.
func (l *ledger) put(table checkpoint.Table, key string, value []byte) {
	old, found := l.tables[table][key]
	if found && bytes.Equal(old, value) {
		return
	}
	if l.tables[table] == nil {
		l.tables[table] = map[string][]byte{}
	}
	if !found {
		l.bytes += int64(len(key) + recordOverhead)
	}
	l.tables[table][key] = value
	l.bytes += int64(len(value) - len(old))
	l.changes.Add(checkpoint.Record{Op: checkpoint.Put, Table: table, Key: []byte(key), Route: len(key), Value: value}, nil)
}

func (l *ledger) delete(table checkpoint.Table, key string) {
	if old, found := l.tables[table][key]; found {
		delete(l.tables[table], key)
		l.bytes -= int64(len(key) + len(old) + recordOverhead)
		l.changes.Add(checkpoint.Record{Op: checkpoint.Delete, Table: table, Key: []byte(key), Route: len(key)}, nil)
	}
}

func (l *ledger) takeChanges() checkpoint.Section {
	section := checkpoint.Section{Records: l.changes.Bytes}
	l.changes = checkpoint.Changes{}
	return section
}

// values returns a table's values in the order of their keys.
func (l *ledger) values(table checkpoint.Table) [][]byte {
	var values [][]byte
	for _, key := range slices.Sorted(maps.Keys(l.tables[table])) {
		values = append(values, l.tables[table][key])
	}
	return values
}

func serial(n uint64) string { return string(binary.BigEndian.AppendUint64(nil, n)) }

func (l *ledger) signature() string { return string(l.tables[metaTable][signatureKey]) }

func (l *ledger) putProgress(p *Plan) error {
	encoded, err := json.Marshal(l.progress)
	l.put(metaTable, progressKey, encoded)
	return errors.Join(err, l.putPlan(p))
}

func (l *ledger) putPosition(table string, p position) {
	value := binary.AppendVarint(binary.AppendVarint(nil, p.Line), p.Watermark)
	l.put(positionTable, positionPrefix(table)+p.Name, append(value, p.Reader...))
}

func positionPrefix(table string) string { return strings.ToLower(table) + "\x00" }

// positions returns those of a table's splits, by name.
func (l *ledger) positions(table string) map[string]position {
	positions := map[string]position{}
	for key, value := range l.tables[positionTable] {
		if name, ok := strings.CutPrefix(key, positionPrefix(table)); ok {
			line, n := binary.Varint(value)
			watermark, m := binary.Varint(value[n:])
			positions[name] = position{Name: name, Line: line, Watermark: watermark, Reader: value[n+m:]}
		}
	}
	return positions
}

func readerPositions(positions map[string]position) map[string][]byte {
	saved := map[string][]byte{}
	for name, at := range positions {
		saved[name] = at.Reader
	}
	return saved
}

// saveReceipts returns the records of one worker's receipts for an epoch, in buf's memory if that is large enough.
func saveReceipts(buf []byte, worker int, receipts [][]byte) checkpoint.Section {
	changes := checkpoint.Changes{Bytes: buf[:0]}
	for i, receipt := range receipts {
		key := []byte(serial(uint64(worker)<<32 | uint64(i)))
		changes.Add(checkpoint.Record{Op: checkpoint.Put, Table: receiptTable, Key: key, Route: len(key), Value: receipt}, nil)
	}
	return checkpoint.Section{Records: changes.Bytes}
}

// noReceipts returns the record that removes them all.
func noReceipts() checkpoint.Section {
	var changes checkpoint.Changes
	changes.Add(checkpoint.Record{Op: checkpoint.Drop, Table: receiptTable}, nil)
	return checkpoint.Section{Records: changes.Bytes}
}

// takeReceipts returns those that were saved, and forgets them.
func (l *ledger) takeReceipts() [][]byte {
	receipts, pending := l.values(receiptTable), l.changes
	for key := range l.tables[receiptTable] {
		l.delete(receiptTable, key)
	}
	l.changes = pending
	return receipts
}

func (l *ledger) addRejected(rows []operator.Rejection) error {
	for _, r := range rows[max(len(rows)-MaxRejected, 0):] {
		encoded, err := json.Marshal(r)
		if err != nil {
			return err
		}
		l.delete(rejectedTable, serial(l.progress.Rejected-MaxRejected))
		l.put(rejectedTable, serial(l.progress.Rejected), encoded)
		l.progress.Rejected++
	}
	return nil
}

// decodeRejected returns the rows that the values of rejectedTable stand for.
func decodeRejected(values [][]byte) ([]operator.Rejection, error) {
	rows := make([]operator.Rejection, len(values))
	for i, value := range values {
		if err := json.Unmarshal(value, &rows[i]); err != nil {
			return nil, fmt.Errorf("%w: %w", checkpoint.ErrDamaged, err)
		}
	}
	return rows, nil
}
