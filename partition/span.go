package partition

import (
	"bytes"
	"slices"
)

// Span is the keys from From up to, but not with, To. An empty To is beyond every key, so the
// zero Span has them all.
type Span struct{ From, To []byte }

// Only returns the span of one key.
func Only(key []byte) Span { return Span{key, append(slices.Clip(key), 0)} }

// Prefixed returns the span of the keys that begin with a prefix.
func Prefixed(prefix []byte) Span {
	to := bytes.Clone(prefix)
	for len(to) > 0 && to[len(to)-1] == 0xff {
		to = to[:len(to)-1]
	}
	if len(to) > 0 {
		to[len(to)-1]++
	}
	return Span{prefix, to}
}

// Single reports whether the span has one key, which is From.
func (s Span) Single() bool {
	return len(s.To) == len(s.From)+1 && s.To[len(s.From)] == 0 && bytes.HasPrefix(s.To, s.From)
}

// Below reports whether a key is before the span's end.
func (s Span) Below(key []byte) bool { return len(s.To) == 0 || bytes.Compare(key, s.To) < 0 }

// Has reports whether a key is in the span.
func (s Span) Has(key []byte) bool { return bytes.Compare(s.From, key) <= 0 && s.Below(key) }

// Equal reports whether two spans have the same ends.
func (s Span) Equal(o Span) bool { return bytes.Equal(s.From, o.From) && bytes.Equal(s.To, o.To) }

// Meet returns the keys that are in both spans, and whether there are any.
func (s Span) Meet(o Span) (Span, bool) {
	if bytes.Compare(o.From, s.From) > 0 {
		s.From = o.From
	}
	if len(o.To) > 0 && s.Below(o.To) {
		s.To = o.To
	}
	return s, s.Below(s.From)
}
