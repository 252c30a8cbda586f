package operator

import (
	"bytes"

	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/partition"
)

// Totals is the second half of a Whole grouping over rows that end. It takes what Partial gives.
type Totals struct {
	panes
	groups, distinct *state.Table
}

// Totals returns one that emits to env.Next.
func (g Grouping) Totals(env Env) *Totals {
	t := &Totals{panes: newPanes(g, env), distinct: state.NewTable(wordShape)}
	t.groups = state.NewTable(t.accs.shape)
	return t
}

// Process merges partial aggregates.
func (t *Totals) Process(b *Batch) error {
	in, tables := b.Keyed(), [...]*state.Table{groupSpace: t.groups, distinctSpace: t.distinct}
	for row := range t.hash(in) {
		t.add(tables[in.Spaces.Ints[row]], in, row)
	}
	return nil
}

// Bytes returns about how much memory the groups take.
func (t *Totals) Bytes() int {
	const slots = 24 // for each key, on average
	return (t.groups.Used()+t.distinct.Used())*3/2 + slots*(t.groups.Len()+t.distinct.Len())
}

// Spill gives all that is held to put, and forgets it. What is spilled for one group sorts together.
func (t *Totals) Spill(put func(key, value []byte) error) error {
	var value []byte
	for e := range t.groups.All() {
		value = append(append(append(value[:0], 0, 0, 0, 0), t.groups.Value(e)...), t.groups.Tail(e)...)
		le.PutUint32(value, uint32(t.groups.Route(e)))
		if err := put(t.groups.Key(e), value); err != nil {
			return err
		}
	}
	for e := range t.distinct.All() {
		if err := put(t.distinct.Key(e), le.AppendUint32(value[:0], uint32(t.distinct.Route(e)))); err != nil {
			return err
		}
	}
	t.Reset()
	return nil
}

// Unspill takes back what was spilled, in the order of its keys, and emits the groups that are complete.
func (t *Totals) Unspill(key, value []byte) error {
	route, value := int(le.Uint32(value)), value[4:]
	repeated := bytes.Equal(key, t.key)
	t.key = append(t.key[:0], key...)
	hash := partition.Hash(key[:route])
	if route < len(key) {
		if !repeated {
			group, _ := t.groups.Upsert(hash, key[:route], route)
			t.takeArgument(t.groups, group, key[route:])
		}
		return nil
	}
	if !repeated && t.groups.Used() >= fullBytes {
		if err := t.emitAll(); err != nil {
			return err
		}
	}
	t.accs.merge(t.groups, hash, key, value[:t.accs.shape.Width], value[t.accs.shape.Width:])
	return nil
}

// Finish emits the groups. With no keys there is always one.
func (t *Totals) Finish() error {
	if len(t.Keys) == 0 && t.groups.Len() == 0 {
		t.groups.Upsert(0, nil, 0)
	}
	for e := range t.distinct.All() {
		t.takeIn(t.groups, groupOf(t.groups, t.distinct, e), t.distinct, e)
	}
	return t.emitAll()
}

func (t *Totals) emitAll() error {
	for group := range t.groups.All() {
		if err := t.emitGroup(t.groups, group, 0, 1); err != nil {
			return err
		}
	}
	t.groups.Reset()
	return t.out.emit(t.Next)
}

// Reset forgets all groups.
func (t *Totals) Reset() {
	t.groups.Reset()
	t.distinct.Reset()
	t.key = t.key[:0]
}
