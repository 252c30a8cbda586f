package expr

import (
	"bytes"

	"github.com/weirstream/weir/flowengine/column"
)

func matchKernel(prepare func(row) (search, error)) kernel {
	return try(func(r row) (int64, error) {
		s, err := prepare(r)
		return bit(err == nil && s.Matches(s.pattern, s.text)), err
	})
}

func countKernel(prepare func(row) (search, error)) kernel {
	return try(func(r row) (count int64, err error) {
		s, err := prepare(r)
		if err != nil {
			return 0, err
		}
		for range s.matches {
			count++
		}
		return count, nil
	})
}

func textKernel(f func(dst []byte, s search, r row) ([]byte, error)) func(func(row) (search, error)) kernel {
	return func(prepare func(row) (search, error)) kernel {
		return tryText(func(dst []byte, r row) ([]byte, error) {
			s, err := prepare(r)
			if err != nil {
				return nil, err
			}
			return f(dst, s, r)
		})
	}
}

func (s search) matches(yield func(bounds []int) bool) { s.Each(s.pattern, s.text, yield) }

// part returns a group's text, and whether it took part in the match.
func (s search) part(bounds []int, group int) ([]byte, bool) {
	if 2*group >= len(bounds) || bounds[2*group] < 0 {
		return nil, false
	}
	return s.text[bounds[2*group]:bounds[2*group+1]], true
}

func (s search) packPart(dst []byte, bounds []int, group int) []byte {
	if text, ok := s.part(bounds, group); ok {
		return column.PackText(dst, text)
	}
	return append(dst, column.PackedNull)
}

func appendExtract(dst []byte, s search, _ row) ([]byte, error) {
	text, _ := s.part(s.Find(s.pattern, s.text), s.group)
	return append(dst, text...), nil
}

func appendExtracts(dst []byte, s search, _ row) ([]byte, error) {
	for bounds := range s.matches {
		dst = s.packPart(dst, bounds, s.group)
	}
	return dst, nil
}

func appendGroups(dst []byte, s search, r row) ([]byte, error) {
	bounds := s.Find(s.pattern, s.text)
	if bounds == nil {
		r.setNull()
		return dst, nil
	}
	for group := min(1, s.pattern.Groups()); group <= s.pattern.Groups(); group++ {
		dst = s.packPart(dst, bounds, group)
	}
	return dst, nil
}

func appendReplacements(dst []byte, s search, r row) ([]byte, error) {
	copied, limit, global := 0, len(dst)+longestText, bytes.IndexByte(r.text(3), 'g') >= 0
	for bounds := range s.matches {
		dst, copied = append(dst, s.text[copied:bounds[0]]...), bounds[1]
		for replacement := r.text(2); len(replacement) > 0 && len(dst) <= limit; {
			var text []byte
			text, replacement = s.cutReplacement(replacement, bounds)
			dst = append(dst, text...)
		}
		if !global || len(dst) > limit {
			break
		}
	}
	if dst = append(dst, s.text[copied:]...); len(dst) > limit {
		return nil, errLongText
	}
	return dst, nil
}

// cutReplacement returns what the start of a replacement stands for, and the rest of it.
func (s search) cutReplacement(replacement []byte, bounds []int) (text, rest []byte) {
	switch end := bytes.IndexByte(replacement, '\\'); {
	case end < 0 || len(replacement) == 1:
		return replacement, nil
	case end > 0:
		return replacement[:end], replacement[end:]
	}
	switch next := replacement[1]; {
	case next == '&':
		text, _ = s.part(bounds, 0)
	case next-'1' < 9:
		text, _ = s.part(bounds, int(next-'0'))
	case next == '\\':
		text = replacement[:1]
	default:
		text = replacement[:2]
	}
	return text, replacement[2:]
}

// appendBetweenMatches ignores an empty match at either end or just after another, as PostgreSQL does.
func appendBetweenMatches(dst []byte, s search, _ row) ([]byte, error) {
	start := 0
	for bounds := range s.matches {
		if bounds[1] > start && bounds[0] < len(s.text) {
			dst, start = column.PackText(dst, s.text[start:bounds[0]]), bounds[1]
		}
	}
	return column.PackText(dst, s.text[start:]), nil
}
