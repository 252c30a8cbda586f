package column

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
)

var (
	errNotHex      = errors.New("it is not pairs of hexadecimal digits")
	errNotBase64   = errors.New("it is not base64")
	errByteEscape  = errors.New(`a backslash must come before another, or before three octal digits as in \000`)
	errBytesInJSON = errors.New(`it is not a string of base64, or of \x and hexadecimal digits`)
)

// appendUnescapedBytes reads a BYTEA in either of PostgreSQL's forms: \x and hexadecimal digits, or text with escapes.
func appendUnescapedBytes(dst, text []byte) ([]byte, error) {
	if digits, ok := bytes.CutPrefix(text, []byte(`\x`)); ok {
		return AppendFromHex(dst, digits)
	}
	return AppendFromEscapes(dst, text)
}

// AppendFromEscapes appends text in which \\ is a backslash, and \377 a byte in octal.
func AppendFromEscapes(dst, text []byte) ([]byte, error) {
	for {
		plain, rest, escaped := bytes.Cut(text, []byte(`\`))
		switch dst = append(dst, plain...); {
		case !escaped:
			return dst, nil
		case len(rest) > 0 && rest[0] == '\\':
			dst, text = append(dst, '\\'), rest[1:]
		case len(rest) > 2 && rest[0]-'0' < 4 && rest[1]-'0' < 8 && rest[2]-'0' < 8:
			dst, text = append(dst, rest[0]<<6|rest[1]&7<<3|rest[2]&7), rest[3:]
		default:
			return dst, errByteEscape
		}
	}
}

// AppendFromHex appends the bytes that pairs of digits spell. White space may stand between pairs.
func AppendFromHex(dst, text []byte) (_ []byte, err error) {
	for digits := range bytes.FieldsSeq(text) {
		if dst, err = hex.AppendDecode(dst, digits); err != nil {
			return dst, errNotHex
		}
	}
	return dst, nil
}

// AppendFromBase64 appends the bytes that text spells in either alphabet of base64, padded or not.
func AppendFromBase64(dst, text []byte) ([]byte, error) {
	encoding := base64.RawStdEncoding
	if bytes.IndexByte(text, '-') >= 0 || bytes.IndexByte(text, '_') >= 0 {
		encoding = base64.RawURLEncoding
	}
	dst, err := encoding.AppendDecode(dst, bytes.TrimRight(text, "=\r\n"))
	if err != nil {
		return dst, errNotBase64
	}
	return dst, nil
}

// AppendJSONBytes adds the row of a BYTEA vector that the content of a JSON string spells.
func (v *Vector) AppendJSONBytes(text []byte) error {
	decode := AppendFromBase64
	if bytes.HasPrefix(text, []byte(`\x`)) {
		decode = appendUnescapedBytes
	}
	if v.endIfParsed(decode(v.Bytes, text)) != nil {
		return errBytesInJSON
	}
	return nil
}
