package jsonl

import "math/bits"

// value scans any value.
func (s *scanner) value(i int) (int, kind) {
	data := s.data
	switch data[i] {
	case '"':
		if i = s.marks.next(i + 1); data[i] == '"' {
			return i + 1, plainString
		}
		return s.stringRest(i), escapedString
	case '{', '[':
		return s.nested(i), nested
	case 'n':
		return s.literal(i, "null"), null
	case 't':
		return s.literal(i, "true"), boolean
	case 'f':
		return s.literal(i, "false"), boolean
	}
	kind, expected := natural, aValue
	if data[i] == '-' {
		i, kind, expected = i+1, number, aDigit
	}
	end := skipDigits(data, i)
	switch {
	case end == i:
		return s.fail(i, expected), missing
	case data[i] == '0' && end > i+1:
		return s.fail(i+1, noLeadingZero), missing
	}
	return s.numberRest(end, kind)
}

func (s *scanner) literal(i int, word string) int {
	if string(s.data[i:i+len(word)]) != word {
		return s.fail(i, aValue)
	}
	return i + len(word)
}

// numberRest scans the fraction and the exponent, if any, of a number that is so far of that kind.
func (s *scanner) numberRest(i int, kind kind) (int, kind) {
	data := s.data
	if data[i] == '.' {
		if !isDigit(data[i+1]) {
			return s.fail(i+1, aDigit), missing
		}
		i, kind = skipDigits(data, i+2), number
	}
	if data[i]|0x20 == 'e' {
		if i++; data[i] == '+' || data[i] == '-' {
			i++
		}
		if !isDigit(data[i]) {
			return s.fail(i, aDigit), missing
		}
		i, kind = skipDigits(data, i+1), number
	}
	return i, kind
}

// stringRest scans a string from one of its marked bytes on.
func (s *scanner) stringRest(i int) int {
	data := s.data
	for {
		switch {
		case data[i] == '"':
			return i + 1
		case data[i] != '\\':
			return s.fail(i, aClosingQuote)
		case unescaped[data[i+1]] != 0:
			i += 2
		case data[i+1] == 'u' && hex4(data[i+2:]) >= 0:
			i += 6
		default:
			return s.fail(i, anEscape)
		}
		if data[i] != '\\' {
			i = s.marks.next(i)
		}
	}
}

// nested scans an object or an array inside the line's object, without recursion.
func (s *scanner) nested(i int) int {
	data := s.data
	closers := s.closers[:0]
	for {
		if opener := data[i]; opener == '{' || opener == '[' {
			if s.depth+len(closers) == len(s.closers) {
				return s.fail(i, lessDepth)
			}
			closer := opener + ('}' - '{')
			closers = append(closers, closer)
			if i = skipSpace(data, i+1); data[i] != closer {
				if i = s.element(i, closer); i < 0 {
					return failed
				}
				continue
			}
		} else if i, _ = s.value(i); i < 0 {
			return failed
		}

		for i = skipSpace(data, i); data[i] == closers[len(closers)-1]; i = skipSpace(data, i+1) {
			if closers = closers[:len(closers)-1]; len(closers) == 0 {
				return i + 1
			}
		}
		switch closer := closers[len(closers)-1]; {
		case data[i] == ',':
			if i = s.element(skipSpace(data, i+1), closer); i < 0 {
				return failed
			}
		case closer == '}':
			return s.fail(i, moreMembers)
		default:
			return s.fail(i, moreElements)
		}
	}
}

// element scans what comes before a value: its key in an object, nothing in an array.
func (s *scanner) element(i int, closer byte) int {
	if closer == '}' {
		return s.name(i)
	}
	return i
}

func isDigit(b byte) bool { return b-'0' <= 9 }

func skipDigits(data []byte, i int) int {
	for ; ; i += 8 {
		if others := nonDigits(load64(data, i)); others != 0 {
			return i + bits.TrailingZeros64(others)>>3
		}
	}
}

// nonDigits sets the top bit of the first byte of word that is not a digit, and of none before.
func nonDigits(word uint64) uint64 {
	word ^= '0' * eachByte
	return (word + (0x7f-9)*eachByte | word) & topBits
}
