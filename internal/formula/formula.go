// Package formula owns the test for text that a spreadsheet would run. Those who write
// CSV put an apostrophe before it.
package formula

import "regexp"

var (
	formula = regexp.MustCompile(`^(\s*[-+=@＝＋－＠]|[\t\r\n])`)
	number  = regexp.MustCompile(`^-\d+(\.\d+)?$`)
)

// Is reports whether a spreadsheet would take a cell for a formula. A negative number is none.
func Is(text []byte) bool {
	if len(text) == 0 {
		return false
	}
	// The first byte clears most text, at a fraction of the cost of a match.
	switch text[0] {
	case '-', '+', '=', '@', "＝"[0], ' ', '\t', '\r', '\n', '\f':
		return formula.Match(text) && !number.Match(text)
	}
	return false
}
