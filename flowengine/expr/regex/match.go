package regex

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// maxTried bounds Matcher.tried, in words.
const maxTried = 1 << 17

// A Matcher holds the memory of searches in valid UTF-8. It backtracks, but never takes a fork twice at
// one position, so a search is linear in its text. The zero value is ready for one thread to use.
type Matcher struct {
	// tried has a bit for each position and fork. It is all zeros between searches.
	tried []uint64
	// furthest is the last position at which a bit may be set.
	furthest  int
	stack     []retreat
	bounds    []int
	automaton automaton
}

// retreat is a step to try at a position or, if step is negative, the old value of the bound ^step.
type retreat struct{ step, at int32 }

// Matches reports whether text has a match.
func (m *Matcher) Matches(p *Pattern, text []byte) bool {
	if !p.anchored && !bytes.Contains(text, p.required) {
		return false
	} else if p.steps == nil {
		return p.standard.Match(text)
	} else if verdict := m.automaton.decide(p, text); verdict != unknown {
		return verdict == matched
	}
	return m.Find(p, text) != nil
}

// Find returns the start and end of the first match and then of each group, or -1 for a group
// that took no part. It is nil if there is no match, and valid until the next search.
func (m *Matcher) Find(p *Pattern, text []byte) []int {
	if !p.fits(text) {
		return p.standard.FindSubmatchIndex(text)
	}
	// With no literal to look for, the automaton is the quickest way to refuse a text.
	if (len(p.required) > 1 || p.anchored || m.automaton.decide(p, text) != missed) && m.search(p, text, 0) {
		return m.bounds
	}
	return nil
}

// Each is Find for each match, for as long as yield returns true. An empty match just after another counts.
func (m *Matcher) Each(p *Pattern, text []byte, yield func(bounds []int) bool) {
	for at := 0; at <= len(text); {
		bounds := m.findFrom(p, text, at)
		if bounds == nil || !yield(bounds) {
			return
		}
		if at = bounds[1]; bounds[0] == at {
			_, size := utf8.DecodeRune(text[at:])
			at += max(size, 1)
		}
	}
}

func (m *Matcher) findFrom(p *Pattern, text []byte, at int) []int {
	if at == 0 {
		return m.Find(p, text)
	} else if p.fits(text) {
		if m.search(p, text, at) {
			return m.bounds
		}
		return nil
	}
	// The character before is kept, for the sake of ^ and \b.
	_, size := utf8.DecodeLastRune(text[:at])
	bounds := p.resumed.FindSubmatchIndex(text[at-size:])
	if bounds == nil {
		return nil
	}
	for i := range bounds {
		if bounds[i] >= 0 {
			bounds[i] += at - size
		}
	}
	return bounds[2:]
}

func (p *Pattern) fits(text []byte) bool {
	return p.steps != nil && (len(text)+1)*max(p.words, 1) <= maxTried
}

func (m *Matcher) search(p *Pattern, text []byte, from int) (found bool) {
	if len(p.required) > len(p.prefix) && !p.anchored && !bytes.Contains(text[from:], p.required) {
		return false
	}
	if size := (len(text) + 1) * p.words; size > len(m.tried) {
		m.tried = make([]uint64, min(2*size, maxTried))
	}
	m.bounds, m.furthest = slices.Grow(m.bounds[:0], 2*p.groups)[:2*p.groups], from
	for i := range m.bounds {
		m.bounds[i] = -1
	}
	for at := from; !found && at <= len(text) && (at == 0 || !p.anchored); at++ {
		if !p.anchored {
			if at = p.nextStart(text, at); at < 0 {
				break
			}
		}
		m.bounds[0], found = at, m.matchAt(p, text, at)
	}
	clear(m.tried[from*p.words : (m.furthest+1)*p.words])
	return found
}

// nextStart returns the first position from at on where a match might begin, or -1.
func (p *Pattern) nextStart(text []byte, at int) int {
	if len(p.prefix) > 0 {
		if i := bytes.Index(text[at:], p.prefix); i >= 0 {
			return at + i
		}
		return -1
	}
	first := p.steps[p.start].first
	for at < len(text) && (!first[text[at]] || !utf8.RuneStart(text[at])) {
		at++
	}
	return at
}

func byteAt(text []byte, at int) int {
	if at < len(text) {
		return int(text[at])
	}
	return endOfText
}

// matchAt leaves the bounds of the groups as they were if it fails.
func (m *Matcher) matchAt(p *Pattern, text []byte, at int) bool {
	steps, stack, pc := p.steps, m.stack[:0], p.start
	for {
		s, next, ok := &steps[pc], byteAt(text, at), true
		pc = s.Out
		switch s.Op {
		case syntax.InstMatch:
			m.bounds[1], m.stack = at, stack
			return true
		case syntax.InstAlt, syntax.InstAltMatch:
			if at, ok = m.enter(s, p.words, text, at); !ok {
				break
			}
			if next = byteAt(text, at); !steps[pc].first[next] {
				pc = s.Arg
			} else if steps[s.Arg].first[next] {
				stack = append(stack, retreat{int32(s.Arg), int32(at)})
			}
		case syntax.InstCapture:
			stack = append(stack, retreat{^int32(s.Arg), int32(m.bounds[s.Arg])})
			m.bounds[s.Arg] = at
		case syntax.InstEmptyWidth:
			// Only ASCII makes a difference to any of the conditions.
			before, after := rune(-1), rune(-1)
			if at > 0 {
				before = rune(text[at-1])
			}
			if next != endOfText {
				after = rune(next)
			}
			ok = s.MatchEmptyWidth(before, after)
		case syntax.InstNop:
		default:
			if ok = s.first[next]; next < utf8.RuneSelf {
				at++
			} else if ok {
				r, size := utf8.DecodeRune(text[at:])
				ok, at = s.MatchRune(r), at+size
			}
		}
		for !ok {
			if len(stack) == 0 {
				m.stack = stack
				return false
			}
			last := stack[len(stack)-1]
			if stack = stack[:len(stack)-1]; last.step < 0 {
				m.bounds[^last.step] = int(last.at)
			} else {
				pc, at, ok = uint32(last.step), int(last.at), true
			}
		}
	}
}

// enter takes a fork at a position and at each one of its run, and returns the last. It fails where the fork was taken before.
func (m *Matcher) enter(fork *step, words int, text []byte, at int) (_ int, ok bool) {
	tried, bit := m.tried, uint64(1)<<(fork.fork&63)
	for word := at*words + fork.fork>>6; tried[word]&bit == 0; word, at = word+words, at+1 {
		if tried[word] |= bit; fork.run == nil || at >= len(text) || !fork.run[text[at]] {
			ok = true
			break
		}
	}
	m.furthest = max(m.furthest, at)
	return at, ok
}
