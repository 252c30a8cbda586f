package operator

import (
	"encoding/binary"
	"iter"

	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/state"
)

// itemLog is a group's tail, for the aggregates whose state has no fixed size. Each adds items
// under its tag, and two groups merge by joining their logs. So a checkpoint has only what was
// added, and the order of items means nothing. Whenever a log has doubled, the aggregates that
// can make do with fewer items are asked to.
type itemLog struct {
	// reduced is the log's size after that.
	reduced word
	// reducers has one for each tag, which is nil if all its items are needed.
	reducers []reducer
	shrinks  bool
	// tags lets aggregates that would keep the same items share them.
	tags             map[string]uint64
	item, reassembly []byte
}

// A reducer gives keep as few items as stand for some others.
type reducer func(items iter.Seq[[]byte], keep func(item []byte))

// logSlack keeps a small log from being reduced at every item.
const logSlack = 128

// logged is one aggregate's part in the log.
type logged struct {
	log *itemLog
	tag uint64
	// shared says that an earlier aggregate adds the items.
	shared bool
}

// logged returns the part for a kind of item, made from a call's input.
func (v *valueLayout) logged(kind string, call Aggregate, reduce reducer) logged {
	if v.log == nil {
		v.log = &itemLog{reduced: v.word(), tags: map[string]uint64{}}
	}
	l, input := v.log, kind+call.input()
	tag, shared := l.tags[input]
	if !shared {
		tag = uint64(len(l.reducers))
		l.tags[input], l.reducers, l.shrinks = tag, append(l.reducers, reduce), l.shrinks || reduce != nil
	}
	return logged{l, tag, shared}
}

func appendItem(log []byte, tag uint64, item []byte) []byte {
	return rowcodec.AppendSized(binary.AppendUvarint(log, tag), item)
}

func (l logged) add(t *state.Table, group state.Entry, item []byte) {
	if !l.shared {
		l.log.item = appendItem(l.log.item[:0], l.tag, item)
		l.log.merge(t, group, nil, l.log.item)
	}
}

// addWord adds an item of eight bytes.
func (l logged) addWord(t *state.Table, group state.Entry, v uint64) {
	var item [8]byte
	le.PutUint64(item[:], v)
	l.add(t, group, item[:])
}

// items yields the aggregate's own.
func (l logged) items(log []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := log; len(rest) > 0; {
			tag, n := binary.Uvarint(rest)
			var item []byte
			if item, rest = rowcodec.CutSized(rest[n:]); tag == l.tag && !yield(item) {
				return
			}
		}
	}
}

// merge leaves that to the log, which does it for all.
func (logged) merge(*state.Table, state.Entry, []byte, []byte) {}

func (l *itemLog) merge(t *state.Table, group state.Entry, _, tail []byte) {
	t.AppendTail(group, tail)
	if l.shrinks && int64(len(t.Tail(group))) >= 2*l.reduced.get(t.Value(group))+logSlack {
		l.reduce(t, group)
	}
}

func (l *itemLog) reduce(t *state.Table, group state.Entry) {
	l.reassembly = l.reassembly[:0]
	var tag uint64
	keep := func(item []byte) { l.reassembly = appendItem(l.reassembly, tag, item) }
	for _, reduce := range l.reducers {
		if reduce == nil {
			reduce = keepAll
		}
		reduce(logged{tag: tag}.items(t.Tail(group)), keep)
		tag++
	}
	l.reduced.set(t.Value(group), int64(len(l.reassembly)))
	t.SetTail(group, l.reassembly)
}

func keepAll(items iter.Seq[[]byte], keep func([]byte)) {
	for item := range items {
		keep(item)
	}
}
