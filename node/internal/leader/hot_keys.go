package leader

import (
	"math"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/hotkey"
	"github.com/weirstream/weir/flowengine/rowkey"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/internal/rowlog"
	"github.com/weirstream/weir/node/internal/statement"
	"github.com/weirstream/weir/partition"
	"github.com/weirstream/weir/partition/registry"
)

// SHOW HOT KEYS decodes about this much of a grpc table at most, a chunk at a time.
const (
	hotKeyRows       = 100_000
	hotKeyBytes      = 32 << 20
	hotKeyChunkBytes = 256 << 10
)

// hotKeys returns the heaviest among a grpc table's latest rows.
func (l *Leader) hotKeys(v *registry.View, t *catalog.Table) ([]statement.HotKey, error) {
	d, _ := v.Find(t.Name)
	// The script may have gone on to drop the table, or to make another of its name.
	now, err := l.Catalog(v)
	if err != nil {
		return nil, err
	}
	if t = now.Table(t.Name); t == nil || d.Streaming || d.Log == nil || t.Log.Key == nil {
		return nil, nil
	}
	keys, err := readHotKeys(l.Reader(d.Log), t.Input())
	if err != nil {
		return nil, status.Errorf(codes.Unavailable, "cannot read the log of %s: %v", d.Name, err)
	}
	return keys, nil
}

func readHotKeys(log *rowlog.Reader, t *catalog.Table) (keys []statement.HotKey, err error) {
	starts, ends, err := log.Recent(hotKeyRows)
	if err != nil {
		return nil, err
	}
	var rows, bytes float64
	for id, end := range ends {
		rows, bytes = rows+float64(end.Rows()-starts[id].Rows()), bytes+float64(end.Bytes()-starts[id].Bytes())
	}
	wanted := make([]bool, len(t.Fields))
	for _, i := range t.Log.Key {
		wanted[i] = true
	}
	counter := keyCounter{decoder: t.NewDecoder(wanted), key: t.Log.Key}
	// The same part of each partition is read, so that a busy one weighs more.
	part := min(1, hotKeyRows/rows, hotKeyBytes/bytes)
	var total float64
	for id, end := range ends {
		share := part * float64(end.Rows()-starts[id].Rows())
		if share == 0 {
			continue
		}
		count := math.Ceil(share)
		tally, err := counter.tally(log.Cursor(partition.ID(id), end.Rows()-uint64(count)), end.Rows(), share/count)
		if err != nil {
			return nil, err
		}
		total += tally.Rows
		for _, k := range tally.Keys {
			keys = append(keys, statement.HotKey{Key: k, Partition: id})
		}
	}
	for i := range keys {
		keys[i].Share = keys[i].Rows / total
	}
	slices.SortFunc(keys, func(a, b statement.HotKey) int { return hotkey.Heavier(a.Key, b.Key) })
	return keys[:min(len(keys), hotkey.Shown)], nil
}

// keyCounter counts a log's rows by the columns of its key.
type keyCounter struct {
	decoder        format.Decoder
	key            []int
	lines, encoded []byte
}

// tally counts the rows up to an offset, each with a weight, and closes the cursor.
func (c *keyCounter) tally(cursor *rowlog.Cursor, end uint64, weight float64) (_ hotkey.Tally, err error) {
	defer cursor.Close()
	var summary hotkey.Summary
	cols := make([]*column.Vector, len(c.key))
	for cursor.Offset() < end {
		left := int(end - cursor.Offset())
		if c.lines, err = cursor.Read(c.lines[:0], hotKeyChunkBytes, func() {}); err != nil {
			return hotkey.Tally{}, err
		}
		decoded := c.decoder.Decode(c.lines)
		for i, field := range c.key {
			cols[i] = decoded.Cols[field]
		}
		for row := range min(decoded.Len, left) {
			c.encoded = rowkey.Append(c.encoded[:0], cols, row)
			summary.Add(partition.Hash(c.encoded), cols, row, weight)
		}
	}
	return summary.Top(hotkey.Shown), nil
}
