package regex

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// automaton says whether there is a match, by one look-up for each character. It learns its states as
// texts lead to them, for any number of patterns, until it has maxStates.
type automaton struct {
	states []state
	// next has a row for each state, with the state that each ASCII character leads to. Others are in rare.
	next    []int32
	rare    map[[2]int32]int32
	numbers map[state]int32
	// last is the latest pattern, and start its first state.
	last  *Pattern
	start int32
}

// state is the steps that wait for the next character, and a character that is like the one before.
type state struct {
	pattern *Pattern
	waiting string
	before  rune
}

const (
	maxStates = 2048
	maxRare   = 1 << 16
	// rowSize has room for the end of the text, which is at utf8.RuneSelf.
	rowSize = utf8.RuneSelf + 1
)

// What next has in place of a state.
const (
	unknown int32 = -iota
	matched
	missed
)

// decide returns matched or missed, or unknown if the automaton is full.
func (a *automaton) decide(p *Pattern, text []byte) int32 {
	if a.last != p {
		if a.states == nil || len(a.states) == maxStates {
			*a = automaton{states: []state{{}}, next: make([]int32, rowSize), rare: map[[2]int32]int32{}, numbers: map[state]int32{}}
		}
		a.last, a.start = p, a.number(state{pattern: p, before: -1})
	}
	at := a.start
	for i := 0; i < len(text) && at > 0; {
		if b := text[i]; b >= utf8.RuneSelf {
			r, size := utf8.DecodeRune(text[i:])
			at, i = a.followRare(at, r), i+size
		} else if to := a.next[at*rowSize+int32(b)]; to != unknown {
			at, i = to, i+1
		} else {
			to = a.follow(at, rune(b))
			a.next[at*rowSize+int32(b)], at, i = to, to, i+1
		}
	}
	if at <= 0 {
		return at
	}
	end := at*rowSize + utf8.RuneSelf
	if a.next[end] == unknown {
		a.next[end] = a.follow(at, -1)
	}
	return a.next[end]
}

func (a *automaton) followRare(from int32, r rune) int32 {
	to, ok := a.rare[[2]int32{from, r}]
	if !ok && len(a.rare) < maxRare {
		to = a.follow(from, r)
		a.rare[[2]int32{from, r}] = to
	}
	return to
}

// follow works out where a character leads, or the end of the text if r is -1.
func (a *automaton) follow(from int32, r rune) int32 {
	if len(a.states) == maxStates && r >= 0 {
		return unknown
	}
	s := a.states[from]
	p := s.pattern
	todo, seen := []uint32{p.start}, make([]bool, len(p.steps))
	for pc := range slices.Chunk([]byte(s.waiting), 2) {
		todo = append(todo, uint32(binary.BigEndian.Uint16(pc)))
	}
	var reached []uint32
	for len(todo) > 0 {
		pc := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; seen[pc] {
			continue
		}
		seen[pc] = true
		switch step := &p.steps[pc]; {
		case step.Op == syntax.InstMatch:
			return matched
		case isFork(step.Op):
			todo = append(todo, step.Out, step.Arg)
		case takesRune(step.Op) && r >= 0 && step.MatchRune(r):
			reached = append(reached, step.Out)
		case step.Op == syntax.InstCapture, step.Op == syntax.InstNop, step.Op == syntax.InstEmptyWidth && step.MatchEmptyWidth(s.before, r):
			todo = append(todo, step.Out)
		}
	}
	if r < 0 || reached == nil && p.anchored {
		return missed
	}
	slices.Sort(reached)
	var waiting []byte
	for _, pc := range slices.Compact(reached) {
		waiting = binary.BigEndian.AppendUint16(waiting, uint16(pc))
	}
	if syntax.IsWordChar(r) {
		r = 'a'
	} else if r != '\n' {
		r = ' '
	}
	return a.number(state{p, string(waiting), r})
}

func (a *automaton) number(s state) int32 {
	if a.numbers[s] == unknown {
		a.numbers[s] = int32(len(a.states))
		a.states, a.next = append(a.states, s), append(a.next, make([]int32, rowSize)...)
	}
	return a.numbers[s]
}
