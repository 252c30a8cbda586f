package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weirstream/weir/flowengine/column"
)

// expectation is what the scanner needed where a line went wrong.
type expectation uint8

const (
	anObject expectation = iota
	aKey
	aColon
	aValue
	aDigit
	noLeadingZero
	aClosingQuote
	anEscape
	moreMembers
	moreElements
	lessDepth
	fewerParts
	theEnd
)

var expectations = [...]string{
	anObject:      "'{', since each line must be a JSON object",
	aKey:          "a key in double quotes",
	aColon:        "':' after the key",
	aValue:        "a value (a string in double quotes, a number, true, false, null, an object or an array)",
	aDigit:        "a digit",
	noLeadingZero: "no digit after a leading 0 (put the number in quotes to keep it)",
	aClosingQuote: "the string's closing quote",
	anEscape:      `an escape such as \n or \u00e9 (a backslash itself is \\)`,
	moreMembers:   "',' or '}'",
	moreElements:  "',' or ']'",
	theEnd:        "the end of the line",
}

// signatures are the first bytes of files that are often mistaken for JSON lines.
var signatures = [...]struct{ magic, reason string }{
	{"\x1f\x8b", "the data is compressed with gzip; decompress it first, with gunzip"},
	{"\x28\xb5\x2f\xfd", "the data is compressed with zstd; decompress it first, with unzstd"},
	{"PK\x03\x04", "the data is a zip archive; extract it first, with unzip"},
	{"PAR1", "the data is Parquet, a binary format; convert it to one JSON object a line"},
	{"\xff\xfe", notUTF8ButUTF16},
	{"\xfe\xff", notUTF8ButUTF16},
}

const notUTF8ButUTF16 = "the text is UTF-16, not UTF-8; convert it, as with iconv -f UTF-16 -t UTF-8"

// explainLine says why a line that is not blank gave no row, and whether it looks
// like the start of a file in another layout or format. Unless the line's encoding
// is at fault, the scanner failed at that position with that expectation.
func explainLine(line []byte, at int, expected expectation) (reason string, otherFormat bool) {
	switch text := trimSpace(line); {
	case string(text) == "{":
		return "the line is only '{', as in pretty-printed JSON, but each object must be on one line; convert the file with jq -c .", true
	case string(text) == "[":
		return "the line is only '[', as in a pretty-printed JSON array, but each line must be one object; convert the file with jq -c '.[]'", true
	case text[0] == '[' && trimSpace(text[1:])[0] == '{':
		return "the line is a JSON array of objects, but each line must be one object; convert the file with jq -c '.[]'", true
	}
	if expected == theEnd && at > 0 && bytes.HasPrefix(line[at-1:], []byte("\r{")) {
		return "the lines end in a carriage return alone, but each must end in a line feed; convert the file with jq -c .", true
	}
	for _, signature := range signatures {
		if bytes.HasPrefix(line, []byte(signature.magic)) {
			return signature.reason, true
		}
	}
	if reason := explainEncoding(line); reason != "" {
		return reason, false
	}
	return explainSyntax(line, at, expected), false
}

// explainEncoding returns "" for a line that is UTF-8 text.
func explainEncoding(line []byte) string {
	if bytes.HasPrefix(line, []byte{0, 0, 0}) {
		return "the data is binary, as after the header of a schema registry, and Weir reads only plain JSON"
	} else if at := bytes.IndexByte(line, 0); at >= 0 {
		return fmt.Sprintf("the line is binary data or UTF-16, not UTF-8 text: character %d is a zero byte", character(line, at))
	}
	for at := 0; at < len(line); {
		r, size := utf8.DecodeRune(line[at:])
		if r != utf8.RuneError || size > 1 {
			at += size
			continue
		}
		if trimSpace(line)[0] != '{' {
			return fmt.Sprintf("the line is binary data, or text that is not UTF-8: character %d is the byte 0x%02X", character(line, at), line[at])
		}
		return fmt.Sprintf("the text is not UTF-8: character %d is the byte 0x%02X; convert it, as with iconv -f WINDOWS-1252 -t UTF-8", character(line, at), line[at])
	}
	return ""
}

func explainSyntax(line []byte, at int, expected expectation) string {
	position, rest := character(line, at), bytes.TrimRight(line[at:], space)
	switch {
	case expected == lessDepth:
		return fmt.Sprintf("objects and arrays nest more than %d deep at character %d", MaxDepth, position)
	case expected == fewerParts:
		return fmt.Sprintf("arrays and structs have more than %d elements and fields by character %d; declare the column as JSON", MaxParts, position)
	case len(rest) == 0:
		return fmt.Sprintf("the line is cut off after character %d: expected %s", position-1, expectations[expected])
	case expected == theEnd && rest[0] == '{':
		return fmt.Sprintf("a second object begins at character %d, but each must be on its own line; convert the file with jq -c .", position)
	case (expected == aValue || expected == aDigit) && isNotFinite(rest):
		return fmt.Sprintf(`invalid JSON at character %d: NaN and Infinity are not JSON numbers; write null, or put them in quotes, as in "NaN"`, position)
	case expected == aKey && rest[0] == '}', expected == aValue && rest[0] == ']' && bytes.HasSuffix(bytes.TrimRight(line[:at], space), []byte(",")):
		return fmt.Sprintf("invalid JSON at character %d: a comma may not come just before '%c'", position, rest[0])
	case expected == anObject && (rest[0] == '#' || bytes.HasPrefix(rest, []byte("//"))):
		return "the line is a comment, which JSON does not have"
	case expected == aClosingQuote:
		return fmt.Sprintf("invalid JSON at character %d: a control character in a string must be escaped, as \\u%04x", position, rest[0])
	default:
		return fmt.Sprintf("invalid JSON at character %d: expected %s, found `%s`", position, expectations[expected], shorten(rest, 20))
	}
}

// isNotFinite reports whether text begins as Python writes a float that is not finite.
func isNotFinite(text []byte) bool {
	return bytes.HasPrefix(text, []byte("NaN")) || bytes.HasPrefix(text, []byte("Infinity"))
}

// character returns the position of a byte as an editor counts it.
func character(line []byte, at int) int { return utf8.RuneCount(line[:at]) + 1 }

// explainValue says why a value, given as its JSON text, does not suit its column.
func explainValue(text []byte, t column.Type, cause error) string {
	if errors.Is(cause, errMissing) || errors.Is(cause, errNull) {
		return cause.Error()
	}
	reason := fmt.Sprintf("cannot read %s as %s: %v", shorten(text, 60), shorten([]byte(t.String()), 60), cause)
	if errors.Is(cause, column.ErrNoUnit) {
		reason += "; set 'timestamp.unit' = 's', 'ms', 'us' or 'ns'"
	}
	return reason
}

// shorten returns the first characters of text, in a form that is safe to print.
func shorten(text []byte, characters int) string {
	var short strings.Builder
	for ; len(text) > 0 && characters > 0; characters-- {
		r, size := utf8.DecodeRune(text)
		if text = text[size:]; unicode.IsPrint(r) {
			short.WriteRune(r)
		} else {
			short.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	if len(text) > 0 {
		short.WriteString("…")
	}
	return short.String()
}
