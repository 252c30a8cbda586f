package connector

import "bytes"

// Framing is a format whose files begin with a head, and whose records may span lines.
type Framing interface {
	// Head reads the start of a file, which is all of it if final. It returns how the rest is
	// laid out and the size of the head, or no layout if it needs more. An error begins with
	// the number of a line and a colon.
	Head(start []byte, final bool) (layout Layout, size int, err error)
}

// Layout is what the head of a file says about its records. Several threads use it.
type Layout interface {
	// Cut returns the size of the whole records with which data begins. If final, none follows it.
	Cut(data []byte, final bool) int
}

// Break stands for a line break inside a row or a message, so that each is one line.
// UTF-8 has no such byte.
const Break = 0xff

// AppendUnbroken appends text as a part of one line.
func AppendUnbroken(dst, text []byte) []byte {
	from := len(dst)
	dst = append(dst, text...)
	replace(dst[from:], Break, Break-1) // It stays a fault in the text.
	replace(dst[from:], '\n', Break)
	return dst
}

// AppendBroken appends lines with the line breaks that their values have.
func AppendBroken(dst, lines []byte) []byte {
	dst = append(dst, lines...)
	replace(dst[len(dst)-len(lines):], Break, '\n')
	return dst
}

// Broken returns lines with the line breaks that their values have. It copies only if there are some.
func Broken(lines []byte) []byte {
	if bytes.IndexByte(lines, Break) < 0 {
		return lines
	}
	return AppendBroken(nil, lines)
}

func replace(text []byte, old, with byte) {
	for i := bytes.IndexByte(text, old); i >= 0; i = bytes.IndexByte(text, old) {
		text[i], text = with, text[i+1:]
	}
}
