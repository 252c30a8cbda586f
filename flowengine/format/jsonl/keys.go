package jsonl

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/weirstream/weir/flowengine/column"
)

const (
	headWords = 3
	headBytes = headWords * 8
	// maxKeys and maxKeyBytes bound what is remembered of data whose keys never repeat.
	maxKeys     = 2048
	maxKeyBytes = 256
	bucketBits  = 12
)

// key is all the text between two values, such as `, "price": `, or between the
// start of a line and its first value. It was well-formed when it was learned,
// so wherever the same bytes stand in the same place they need no other check.
type key struct {
	// head is the first bytes, and mask covers those of them that there are.
	head, mask [headWords]uint64
	length     int
	// next is the key that last followed this one.
	next *key
	// slot is where in a row of cells the value goes.
	slot int
	tail []byte
}

func (k *key) headMatches(data []byte, i int) bool {
	return (load64(data, i)&k.mask[0]^k.head[0])|
		(load64(data, i+8)&k.mask[1]^k.head[1])|
		(load64(data, i+16)&k.mask[2]^k.head[2]) == 0
}

func (k *key) tailMatches(data []byte, i int) bool {
	return bytes.HasPrefix(data[i+headBytes:], k.tail)
}

// headMasks holds the mask of a head of each length.
var headMasks = func() (masks [headBytes + 1][headWords]uint64) {
	for length := range masks {
		for i := range length {
			masks[length][i/8] |= 0xff << (i % 8 * 8)
		}
	}
	return masks
}()

// keyTable remembers the keys that have been seen, and which slot each fills.
type keyTable struct {
	// lineStart stands before the first key of a line.
	lineStart key
	// stranger stands for each key that is not remembered. It matches no text.
	stranger key
	// known is allocated whole, since keys point at each other.
	known []key
	// buckets is a hash table with linear probing, at most half full.
	buckets [1 << bucketBits]*key
	// exact and folded give the slots of the columns' names.
	exact, folded map[string]int
	fold          []byte
}

func (t *keyTable) init(fields []column.Field, slots []int) {
	t.exact, t.folded = map[string]int{}, map[string]int{}
	// Of names that differ only in case, the first is set last.
	for i := len(fields) - 1; i >= 0; i-- {
		name, slot := fields[i].Name, slots[i]
		t.exact[name] = slot
		if slot != discardSlot {
			slot++
		}
		t.folded[string(appendFolded(nil, []byte(name)))] = slot
	}
	t.known = make([]key, 0, maxKeys)
	t.forget()
}

func (t *keyTable) forget() {
	t.known = t.known[:0]
	clear(t.buckets[:])
	t.stranger = key{head: [headWords]uint64{1}, next: &t.stranger}
	t.lineStart.next = &t.stranger
}

// forgetIfFull makes room for the keys that are in use now.
func (t *keyTable) forgetIfFull() {
	if len(t.known) == maxKeys {
		t.forget()
	}
}

// bucket returns the place in the table of the key whose text is data[start:end].
func (t *keyTable) bucket(data []byte, start, end int) **key {
	const m0, m1, m2 = 0x9e3779b97f4a7c15, 0xc2b2ae3d27d4eb4f, 0xff51afd7ed558ccd
	length := end - start
	mask := &headMasks[min(length, headBytes)]
	w0, w1, w2 := load64(data, start)&mask[0], load64(data, start+8)&mask[1], load64(data, start+16)&mask[2]
	hash := w0*m0 + w1*m1 + w2*m2
	for i := start + headBytes; i < end; i += 8 {
		hash = (hash ^ hash>>32 ^ load64(data, min(i, end-8))) * m0
	}
	for i := hash >> (64 - bucketBits); ; i++ {
		bucket := &t.buckets[i%(1<<bucketBits)]
		k := *bucket
		if k == nil || (k.head[0]^w0)|(k.head[1]^w1)|(k.head[2]^w2) == 0 && k.length == length && (length <= headBytes || k.tailMatches(data, start)) {
			return bucket
		}
	}
}

// learn returns a key for text, which spells name, and puts it in its empty bucket
// if there is room.
func (t *keyTable) learn(bucket **key, text, name []byte) *key {
	slot := t.slotOf(name)
	if len(t.known) == maxKeys || len(text) > maxKeyBytes {
		t.stranger.slot = slot
		return &t.stranger
	}
	t.known = t.known[:len(t.known)+1]
	k := &t.known[len(t.known)-1]
	var head [headBytes]byte
	n := copy(head[:], text)
	*k = key{mask: headMasks[n], length: len(text), next: &t.stranger, slot: slot, tail: append(k.tail[:0], text[n:]...)}
	for i := range k.head {
		k.head[i] = load64(head[:], i*8)
	}
	*bucket = k
	return k
}

func (t *keyTable) slotOf(name []byte) int {
	if slot, ok := t.exact[string(name)]; ok {
		return slot
	}
	t.fold = appendFolded(t.fold[:0], name)
	return t.folded[string(t.fold)] // If absent, discardSlot.
}

// appendFolded appends a form of name that is the same whatever its case.
func appendFolded(dst, name []byte) []byte {
	for _, r := range string(name) {
		dst = utf8.AppendRune(dst, unicode.ToLower(unicode.ToUpper(r)))
	}
	return dst
}
