package jsonl

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/weirstream/weir/flowengine/column"
)

const (
	// maxKeys and maxKeyBytes bound what is remembered of data whose keys never repeat.
	maxKeys     = 2048
	maxKeyBytes = 256
	bucketBits  = 13
	hashShift   = 64 - bucketBits
)

// head is the first headBytes of a text, padded with zeros. It is not an array,
// which the compiler would not keep in registers.
type head struct{ a, b, c uint64 }

const headBytes = 24

// headMasks covers a head of each length.
var headMasks = func() (masks [headBytes + 1]head) {
	for length := range masks {
		var ones [headBytes]byte
		copy(ones[:], bytes.Repeat([]byte{0xff}, length))
		masks[length] = loadHead(&ones)
	}
	return masks
}()

func loadHead(text *[headBytes]byte) head {
	return head{binary.LittleEndian.Uint64(text[:]), binary.LittleEndian.Uint64(text[8:]), binary.LittleEndian.Uint64(text[16:])}
}

// headAt returns the bytes at i, whatever the length of the text that starts there.
func headAt(data []byte, i int) head { return loadHead((*[headBytes]byte)(data[i : i+headBytes])) }

func (h head) masked(mask *head) head { return head{h.a & mask.a, h.b & mask.b, h.c & mask.c} }

// equal is == with one branch, not three.
func (h head) equal(o *head) bool { return (h.a^o.a)|(h.b^o.b)|(h.c^o.c) == 0 }

func (h head) hash() uint64 {
	return h.a*0x9e3779b97f4a7c15 + h.b*0xc2b2ae3d27d4eb4f + h.c*0xff51afd7ed558ccd
}

// key is all the text between two values, such as `, "price": `, or between the
// start of a line and its first value. It was well-formed when it was learned,
// so wherever the same bytes stand in the same place they need no other check.
type key struct {
	head, mask head
	tail       []byte
	length     int
	// compared has a bit for each byte of the text, or is unmatched if the head is not all of it.
	compared uint64
	// slot is where in a row of cells the value goes.
	slot int
	// next is the key that last followed this one.
	next *key
	// separator is the punctuation that comes before the next key.
	separator byte
}

// unmatched is a bit beyond those of any comparison of 32 bytes.
const unmatched = 1 << 32

// is reports whether k, which may be nil, has that head and length.
func (k *key) is(h head, length int) bool { return k != nil && h.equal(&k.head) && k.length == length }

// tailMatches reports whether the text at i goes on after its head as k does.
func (k *key) tailMatches(data []byte, i int) bool {
	return len(k.tail) == 0 || bytes.HasPrefix(data[i+headBytes:], k.tail)
}

// keyTable remembers the keys that have been seen, and which slot each fills.
type keyTable struct {
	// lineStart stands before the first key of a line.
	lineStart key
	// stranger stands for each key that is not remembered. It matches no text.
	stranger key
	// known is allocated whole, since keys point at each other.
	known []key
	// buckets is a hash table with linear probing, at most a quarter full.
	buckets [1 << bucketBits]*key
	names
}

// names gives the slots of the names of some columns or fields.
type names struct {
	exact, folded map[string]int
	fold          []byte
}

func (t *keyTable) init(fields []column.Field, slots []int) {
	t.names.init(fields, slots)
	t.known = make([]key, 0, maxKeys)
	t.forget()
}

func (t *names) init(fields []column.Field, slots []int) {
	t.exact, t.folded = map[string]int{}, map[string]int{}
	// Of names that differ only in case, the first is set last.
	for i, field := range slices.Backward(fields) {
		name, slot := field.Name, slots[i]
		t.exact[name] = slot
		if slot != discardSlot {
			slot++
		}
		t.folded[string(appendFolded(nil, []byte(name)))] = slot
	}
}

func (t *keyTable) forget() {
	t.known = t.known[:0]
	clear(t.buckets[:])
	t.stranger = key{head: head{a: 1}, compared: unmatched, next: &t.stranger, separator: ','}
	t.lineStart = key{next: &t.stranger, separator: '{'}
}

// forgetIfFull makes room for the keys that are in use now.
func (t *keyTable) forgetIfFull() {
	if len(t.known) == maxKeys {
		t.forget()
	}
}

// bucket returns the place in the table of the key whose text is data[start:end].
func (t *keyTable) bucket(data []byte, start, end int) **key {
	h := headAt(data, start).masked(&headMasks[min(end-start, headBytes)])
	hash := h.hash()
	for i := start + headBytes; i < end; i += 8 {
		hash = head{a: hash ^ hash>>32, b: load64(data, min(i, end-8))}.hash()
	}
	for i := hash >> hashShift; ; i++ {
		bucket := &t.buckets[i%(1<<bucketBits)]
		if k := *bucket; k == nil || k.is(h, end-start) && k.tailMatches(data, start) {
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
	k.become(text, slot)
	k.next, *bucket = &t.stranger, k
	return k
}

// become makes k the key with a text.
func (k *key) become(text []byte, slot int) {
	var first [headBytes]byte
	n := copy(first[:], text)
	*k = key{head: loadHead(&first), mask: headMasks[n], tail: append(k.tail[:0], text[n:]...), length: len(text), slot: slot, separator: ','}
	if k.compared = 1<<n - 1; n < len(text) {
		k.compared = unmatched
	}
}

func (k *key) headMatches(data []byte, i int) bool {
	return headAt(data, i).masked(&k.mask).equal(&k.head)
}

func (k *key) matches(data []byte, i int) bool {
	return k.headMatches(data, i) && k.tailMatches(data, i)
}

func (t *names) slotOf(name []byte) int {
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
