package jsonl

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/weirstream/weir/flowengine/column"
)

const hexDigits = "0123456789abcdef"

// unescaped gives the byte that a backslash and one more character stand for, or 0.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// escaped is the inverse of unescaped.
var escaped = func() (letters [256]byte) {
	for letter, b := range unescaped {
		if b != 0 {
			letters[b] = byte(letter)
		}
	}
	return letters
}()

// hexValues gives the value of a hexadecimal digit, or -1.
var hexValues = func() (values [256]int8) {
	for b := range values {
		values[b] = int8(bytes.Index([]byte(hexDigits), bytes.ToLower([]byte{byte(b)})))
	}
	return values
}()

// hex4 returns the value of four hexadecimal digits, which is negative if they are not.
func hex4(text []byte) rune {
	_ = text[3]
	return rune(hexValues[text[0]])<<12 | rune(hexValues[text[1]])<<8 | rune(hexValues[text[2]])<<4 | rune(hexValues[text[3]])
}

// appendString appends what the well-formed string whose opening quote is at i
// stands for. Half a surrogate pair stands for U+FFFD.
func (s *scanner) appendString(dst []byte, i int) []byte {
	data := s.data
	for i++; ; {
		if data[i] != '\\' {
			end := s.marks.next(i)
			if dst, i = column.AppendShort(dst, data[i:], end-i), end; data[i] == '"' {
				return dst
			}
		}
		if data[i+1] != 'u' {
			dst, i = append(dst, unescaped[data[i+1]]), i+2
			continue
		}
		r := hex4(data[i+2:])
		if i += 6; utf16.IsSurrogate(r) && data[i] == '\\' && data[i+1] == 'u' {
			if r = utf16.DecodeRune(r, hex4(data[i+2:])); r != utf8.RuneError {
				i += 6
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
}

// escaper writes the consecutive parts of one text as the insides of strings.
type escaper struct {
	text  []byte
	marks marks
	// special is the first marked position that has not been written yet.
	special int
}

func (e *escaper) reset(text []byte) {
	e.marks.find(text)
	e.text, e.special = text, e.marks.next(0)
}

// append appends text[start:end], which lies after the part appended before.
func (e *escaper) append(dst []byte, start, end int) []byte {
	if e.special < start {
		e.special = e.marks.next(start)
	}
	for ; e.special < end; e.special = e.marks.next(start) {
		dst = append(dst, e.text[start:e.special]...)
		if b := e.text[e.special]; escaped[b] != 0 {
			dst = append(dst, '\\', escaped[b])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hexDigits[b>>4], hexDigits[b&15])
		}
		start = e.special + 1
	}
	return column.AppendShort(dst, e.text[start:], end-start)
}
