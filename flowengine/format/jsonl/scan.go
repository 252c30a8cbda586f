package jsonl

import (
	"bytes"
	"math/bits"
)

// kind is the sort of a JSON value, as far as converting it needs to know.
type kind uint8

const (
	missing kind = iota
	null
	plainString // with no escapes
	escapedString
	natural // digits and nothing else
	number
	boolean
	nested
	gathered // into a nest, whose cells start and end then count
)

// cell locates the JSON text of a value.
type cell struct {
	start, end int32
	kind       kind
}

// A row of cells has one slot for the values that nothing reads, and then two for
// each column: the first for its exact key, the second for a key in another case.
// So a duplicate key simply overwrites, and an exact key need not come last to win.
const (
	discardSlot    = 0
	slotsPerColumn = 2
)

// failed is the position that a scanner's method returns when the line is malformed.
const failed = -1

// scanner checks lines and finds their values. Its methods take the position at
// which something starts and return the one after it, or failed. None steps over
// a newline, and every line has one, so none needs to look for the end of the data.
type scanner struct {
	data    []byte
	marks   marks
	keys    keyTable
	keyName []byte
	// closers is room for the brackets that nested has still to meet.
	closers [MaxDepth - 1]byte
	// nests has the one, if any, for each slot of a line's row.
	nests []*nest
	// depth counts the nests that are being filled, and parts what this line has put in them.
	depth, parts int
	// failedAt and expected describe the last failure.
	failedAt int
	expected expectation
}

func (s *scanner) fail(i int, expected expectation) int {
	s.failedAt, s.expected = i, expected
	return failed
}

// line fills row from the line at i, and returns the position of its newline.
func (s *scanner) line(i int, row []cell) int {
	data := s.data
	k, atValue := &s.keys.lineStart, false
	for {
		if i, k, atValue = stride(data, s.marks, row, i, k, atValue); atValue {
			if i, row[k.slot] = s.part(skipSpace(data, i), s.nests[k.slot]); i < 0 {
				return failed
			}
			atValue = false
			continue
		}
		if data[i] == '}' && k.separator == ',' {
			if data[i+1] == '\n' {
				return i + 1
			}
			return s.lineEnd(i + 1)
		}
		// A wrong guess costs a look-up, and only an odd or new key is parsed.
		length := likelyKeyLength(data, s.marks, i)
		text := headAt(data, i).masked(&headMasks[length])
		if found := s.keys.buckets[text.hash()>>hashShift]; found.is(text, length) && data[i] == k.separator {
			k.next, k, i = found, found, i+length
		} else if guess := k.next; guess.matches(data, i) {
			k, i = guess, i+guess.length
		} else if k, i = s.nextKey(k, i); k == nil {
			return s.lineEnd(i)
		}
		atValue = true
	}
}

// likelyKeyLength returns the length that the key at i has if it is short and
// ends in a quote, a colon and at most one space.
func likelyKeyLength(data []byte, marks marks, i int) int {
	ahead := marks.from(i)
	length := bits.TrailingZeros64(ahead&(ahead-1)|1<<(headBytes-len(`": `))) + len(`":`)
	if data[i+length] == ' ' {
		length++
	}
	return length
}

// nextKey scans from the end of previous's value to the start of the next value,
// and makes its key the next guess. With no key, the object has ended or failed.
func (s *scanner) nextKey(previous *key, start int) (*key, int) {
	data, i := s.data, start
	if previous.separator == '{' {
		if bytes.HasPrefix(data[i:], []byte(byteOrderMark)) {
			i += len(byteOrderMark)
		}
		if i = skipSpace(data, i); data[i] != '{' {
			return nil, s.fail(i, anObject)
		}
		if i = skipSpace(data, i+1); data[i] == '}' {
			return nil, i + 1
		}
	} else {
		if i = skipSpace(data, i); data[i] == '}' {
			return nil, i + 1
		}
		if data[i] != ',' {
			return nil, s.fail(i, moreMembers)
		}
		i = skipSpace(data, i+1)
	}
	end := s.name(i)
	if end < 0 {
		return nil, failed
	}
	bucket := s.keys.bucket(data, start, end)
	k := *bucket
	if k == nil {
		s.keyName = s.appendString(s.keyName[:0], i)
		k = s.keys.learn(bucket, data[start:end], s.keyName)
	}
	previous.next = k
	return k, end
}

// name scans a key, its colon and the white space after that.
func (s *scanner) name(i int) int {
	data := s.data
	if data[i] != '"' {
		return s.fail(i, aKey)
	}
	if i = s.marks.next(i + 1); data[i] == '"' {
		i++
	} else if i = s.stringRest(i); i < 0 {
		return failed
	}
	if i = skipSpace(data, i); data[i] != ':' {
		return s.fail(i, aColon)
	}
	return skipSpace(data, i+1)
}

// lineEnd checks that only white space follows the object, which may have failed.
func (s *scanner) lineEnd(i int) int {
	if i < 0 {
		return failed
	}
	if i = skipSpace(s.data, i); s.data[i] != '\n' {
		return s.fail(i, theEnd)
	}
	return i
}

// space is JSON's white space, less the newline that ends a line.
const space = " \t\r"

func skipSpace(data []byte, i int) int {
	for data[i] <= ' ' && (data[i] == ' ' || data[i] == '\t' || data[i] == '\r') {
		i++
	}
	return i
}

func trimSpace(text []byte) []byte { return bytes.Trim(text, space) }
