package expr

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/weirstream/weir/flowengine/column"
)

var errNotUTF8 = errors.New("the bytes are not UTF-8, or have a zero")

func bytesFunctions() []function {
	return []function{
		{
			name: "encode", usage: "encode(bytes, 'format')", summary: "A BYTEA as text in the format `hex`, `escape`, or `base64` in lines of 76.",
			forms: []form{takes(func(b *binder, args []*Expr) *Expr { return b.byteFormat(args[1]).encoder(b, args[:1]) }, someBytes, aText)},
		},
		{
			name: "decode", usage: "decode(s, 'format')", summary: "The reverse of `encode`. Base64 may have either alphabet, and needs no padding.",
			forms: []form{takes(func(b *binder, args []*Expr) *Expr { return b.byteFormat(args[1]).decoder(b, args[:1]) }, aText, aText)},
		},
		{
			name: "to_base64", usage: "to_base64(bytes)", summary: "A BYTEA in base64, on one line.",
			forms: []form{takes(byteFormat{encode: base64.StdEncoding.AppendEncode}.encoder, someBytes)},
		},
		{name: "from_base64", usage: "from_base64(s)", summary: "`decode(s, 'base64')`.", forms: []form{takes(byteFormats["base64"].decoder, aText)}},
		{
			name: "convert_to", usage: "convert_to(s, 'UTF8')", summary: "The bytes of a text.",
			forms: []form{takes(bindConversion(bytesType), aText, aText)},
		},
		{
			name: "convert_from", usage: "convert_from(bytes, 'UTF8')", summary: "The text that a BYTEA spells.",
			forms: []form{takes(bindConversion(textType), someBytes, aText)},
		},
	}
}

func bytesJoins() []form {
	join := eachText(appendPair).gives(bytesType)
	return []form{takes(join, someBytes.noLiteral(), someBytes), takes(join, someBytes, someBytes.noLiteral())}
}

type byteFormat struct {
	encode func(dst, data []byte) []byte
	decode func(dst, text []byte) ([]byte, error)
}

var byteFormats = map[string]byteFormat{
	"hex":    {hex.AppendEncode, column.AppendFromHex},
	"base64": {appendBase64Lines, column.AppendFromBase64},
	"escape": {appendEscaped, column.AppendFromEscapes},
}

func (b *binder) byteFormat(name *Expr) (f byteFormat) {
	if name.isKnown() {
		f = byteFormats[strings.ToLower(string(name.value.Text(0)))]
	}
	if f.encode == nil {
		b.fail("the format of bytes must be one of three constants", "write 'hex', 'base64' or 'escape'")
	}
	return f
}

func (f byteFormat) encoder(_ *binder, args []*Expr) *Expr {
	return eachText(func(dst []byte, r row) []byte { return f.encode(dst, r.text(0)) }).apply(textType, args...)
}

func (f byteFormat) decoder(_ *binder, args []*Expr) *Expr {
	return tryText(func(dst []byte, r row) ([]byte, error) { return f.decode(dst, r.text(0)) }).apply(bytesType, args...)
}

// appendBase64Lines ends each full line, as PostgreSQL does.
func appendBase64Lines(dst, data []byte) []byte {
	const line = 76 / 4 * 3
	for ; len(data) >= line; data = data[line:] {
		dst = append(base64.StdEncoding.AppendEncode(dst, data[:line]), '\n')
	}
	return base64.StdEncoding.AppendEncode(dst, data)
}

func appendEscaped(dst, data []byte) []byte {
	for _, b := range data {
		switch {
		case b == 0 || b >= utf8.RuneSelf:
			dst = append(dst, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
		case b == '\\':
			dst = append(dst, `\\`...)
		default:
			dst = append(dst, b)
		}
	}
	return dst
}

func bindConversion(to column.Type) rule {
	return func(b *binder, args []*Expr) *Expr {
		if !args[1].isKnown() || !strings.EqualFold(strings.ReplaceAll(string(args[1].value.Text(0)), "-", ""), "utf8") {
			return b.fail("the only encoding is the constant 'UTF8'", "write 'UTF8'")
		}
		return tryText(func(dst []byte, r row) ([]byte, error) {
			if to == textType && (!utf8.Valid(r.text(0)) || bytes.IndexByte(r.text(0), 0) >= 0) {
				return nil, errNotUTF8
			}
			return append(dst, r.text(0)...), nil
		}).safeIf(to == bytesType).apply(to, args[0])
	}
}

func appendSomeBytes(dst []byte, r row) ([]byte, error) {
	data, from := r.text(0), r.int(1)
	end := int64(len(data)) + 1
	if r.has(2) {
		if r.int(2) < 0 {
			return nil, errNegativeLength
		} else if past := from + r.int(2); past >= from { // Otherwise it has wrapped.
			end = min(end, past)
		}
	}
	if from = max(from, 1); from >= end {
		return dst, nil
	}
	return append(dst, data[from-1:end-1]...), nil
}
