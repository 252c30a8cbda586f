package tables

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sort"

	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/partition"
)

// A local index gives at most so many keys, of so many bytes. Past that, reading the rows
// themselves costs little more than looking each one up.
const (
	maxIndexKeys  = 128 << 10
	maxIndexBytes = 8 << 20
)

// runIndex reads through a local index. It takes the keys of all its spans as of one moment,
// and then reads their rows as they are. Page by page, a row whose term changed could be missed or met twice.
func (x *scanner) runIndex(ctx context.Context) error {
	i := slices.IndexFunc(x.layout.locals, func(index *stored.Index) bool { return index.ID == x.index })
	if i < 0 {
		return refusal("node %s does not know the index", x.replica.host.Name)
	}
	keys, all, err := x.indexKeys(ctx, x.layout.locals[i].Keyspace)
	done := len(x.spans)
	if x.spans = keys; err == nil {
		err = x.run(ctx)
	}
	if x.page.further = keys[x.page.done:]; !all {
		x.page.further = x.within
	}
	x.page.done = done
	return err
}

// indexKeys returns the keys that the entries lead to, in order and once, unless they are too many.
func (x *scanner) indexKeys(ctx context.Context, keyspace *stored.Keyspace) (keys []partition.Span, all bool, _ error) {
	c, err := x.replica.disk.newCursor(ctx)
	if err != nil {
		return nil, false, err
	}
	size, shelf := 0, shelfOf(x.index)
	all = true
	for i := 0; all && err == nil && i < len(x.spans); i++ {
		err = c.walk(shelf, x.spans[i], false, func(entry, _ []byte) (bool, error) {
			key := keyspace.RowKey(entry)
			if at := sort.Search(len(x.within), func(i int) bool { return x.within[i].Below(key) }); at < len(x.within) && x.within[at].Has(key) {
				next := append(append(make([]byte, 0, len(key)+1), key...), 0)
				keys, size = append(keys, partition.Span{From: next[:len(key)], To: next}), size+len(key)
			}
			all = len(keys) <= maxIndexKeys && size <= maxIndexBytes
			return all, nil
		})
	}
	if err = errors.Join(err, c.Close()); err != nil || !all {
		return nil, all, err
	}
	slices.SortFunc(keys, func(a, b partition.Span) int { return bytes.Compare(a.From, b.From) })
	return slices.CompactFunc(keys, partition.Span.Equal), true, nil
}
