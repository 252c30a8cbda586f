package column

import "bytes"

// cursor reads a text from left to right.
type cursor struct {
	text []byte
	pos  int
}

func (c *cursor) done() bool { return c.pos == len(c.text) }

// peek returns the next byte, or 0 at the end.
func (c *cursor) peek() byte {
	if c.pos < len(c.text) {
		return c.text[c.pos]
	}
	return 0
}

// take steps over the next byte if it is b.
func (c *cursor) take(b byte) bool {
	if c.peek() != b {
		return false
	}
	c.pos++
	return true
}

// takeWord steps over word, which is in lower case, if it comes next in any case.
func (c *cursor) takeWord(word string) bool {
	end := c.pos + len(word)
	if end > len(c.text) || !isWord(c.text[c.pos:end], word) {
		return false
	}
	c.pos = end
	return true
}

// sign steps over a sign, if there is one, and reports whether it is a minus.
func (c *cursor) sign() bool { return !c.take('+') && c.take('-') }

func (c *cursor) span(in func(byte) bool) []byte {
	start, end := c.pos, c.pos
	for end < len(c.text) && in(c.text[end]) {
		end++
	}
	c.pos = end
	return c.text[start:end]
}

func (c *cursor) skipSpace() { c.span(func(b byte) bool { return b == ' ' || b == '\t' }) }

// number reads a run of digits, and reports whether its length is within bounds.
func (c *cursor) number(shortest, longest int) (n int, ok bool) {
	digits := c.span(isDigit)
	for _, digit := range digits {
		n = n*10 + int(digit-'0')
	}
	return n, shortest <= len(digits) && len(digits) <= longest
}

func isDigit(b byte) bool { return b-'0' <= 9 }

// isLetter counts every byte outside ASCII as one, for the sake of "µs".
func isLetter(b byte) bool { return b|0x20-'a' < 26 || b >= 0x80 }

func isWord(text []byte, word string) bool { return bytes.EqualFold(text, []byte(word)) }
