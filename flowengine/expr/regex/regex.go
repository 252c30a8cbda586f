// Package regex matches regular expressions as package regexp does, whose parser and compiler it
// uses. It exists because regexp allocates for each match with groups, and has no way to skip
// the places where a match cannot begin. BenchmarkFind compares the two.
package regex

import (
	"regexp"
	"regexp/syntax"
	"unicode"
	"unicode/utf8"
)

// Pattern is a compiled expression. Threads may share it.
type Pattern struct {
	steps []step
	start uint32
	// groups counts the whole match as one.
	groups int
	// words is how many a position needs in Matcher.tried.
	words    int
	anchored bool
	// required is in every match, and prefix begins every one. Either may be empty.
	required, prefix []byte
	// standard takes the texts that are too long for Matcher.tried.
	standard *regexp.Regexp
	// resumed skips a character, and then has the first match as its first group.
	resumed *regexp.Regexp
}

// byteSet has a place for each byte, and one for the end of the text.
type byteSet [endOfText + 1]bool

const endOfText = 256

// step is an instruction, with what is known of the texts that it can match.
type step struct {
	syntax.Inst
	// first has at least the bytes with which a match can go on from here.
	first *byteSet
	// fork numbers the steps that have two ways on.
	fork int
	// run, if set, has the bytes for which a fork can only take one ASCII character and come back to itself.
	run *byteSet
}

// maxSteps bounds the memory of a pattern's tables. Larger patterns are left to regexp.
const maxSteps = 2000

// Compile reads an expression in the syntax of RE2.
func Compile(expression string) (*Pattern, error) {
	standard, err := regexp.Compile(expression)
	if err != nil {
		return nil, err
	}
	p := &Pattern{groups: standard.NumSubexp() + 1, standard: standard}
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, err
	}
	if p.resumed, err = regexp.Compile(`\A(?s:..*?)(` + tree.String() + `)`); err != nil {
		return nil, err
	}
	tree = tree.Simplify()
	program, err := syntax.Compile(tree)
	if err != nil || len(program.Inst) > maxSteps {
		return p, err
	}
	prefix, _ := program.Prefix()
	p.start, p.prefix, p.required = uint32(program.Start), []byte(prefix), []byte(requiredText(tree))
	p.anchored = program.StartCond()&syntax.EmptyBeginText != 0
	p.analyse(program)
	return p, nil
}

// Groups returns the number of groups in parentheses.
func (p *Pattern) Groups() int { return p.groups - 1 }

// requiredText returns the longest literal that is plainly part of every match.
func requiredText(tree *syntax.Regexp) (longest string) {
	switch {
	case tree.Op == syntax.OpLiteral && tree.Flags&syntax.FoldCase == 0:
		return string(tree.Rune)
	case tree.Op == syntax.OpConcat, tree.Op == syntax.OpCapture, tree.Op == syntax.OpPlus:
		for _, part := range tree.Sub {
			if text := requiredText(part); len(text) > len(longest) {
				longest = text
			}
		}
	}
	return longest
}

func (p *Pattern) analyse(program *syntax.Prog) {
	p.steps = make([]step, len(program.Inst))
	forks := 0
	for i, inst := range program.Inst {
		if p.steps[i] = (step{Inst: inst, first: ownFirst(&inst), fork: forks}); isFork(inst.Op) {
			forks++
		}
	}
	p.words = (forks + 63) / 64
	for changed := true; changed; {
		changed = false
		for i := len(p.steps) - 1; i >= 0; i-- {
			switch s := &p.steps[i]; {
			case isFork(s.Op):
				changed = s.first.add(p.steps[s.Arg].first) || changed
				fallthrough
			case s.Op == syntax.InstCapture, s.Op == syntax.InstNop, s.Op == syntax.InstEmptyWidth && syntax.EmptyOp(s.Arg) != syntax.EmptyEndText:
				changed = s.first.add(p.steps[s.Out].first) || changed
			}
		}
	}
	for i := range p.steps {
		if s := &p.steps[i]; isFork(s.Op) {
			s.run = p.runOf(uint32(i), s.Out, s.Arg, true)
			if s.run == nil {
				s.run = p.runOf(uint32(i), s.Arg, s.Out, false)
			}
		}
	}
}

func isFork(op syntax.InstOp) bool { return op == syntax.InstAlt || op == syntax.InstAltMatch }

func takesRune(op syntax.InstOp) bool {
	return op == syntax.InstRune || op == syntax.InstRune1 || op == syntax.InstRuneAny || op == syntax.InstRuneAnyNotNL
}

// ownFirst is exact for the ASCII characters that an instruction takes.
func ownFirst(inst *syntax.Inst) *byteSet {
	var set byteSet
	beyondASCII := takesRune(inst.Op) && len(inst.Rune) > 0 && (inst.Rune[len(inst.Rune)-1] >= utf8.RuneSelf || len(inst.Rune) == 1 && foldsBeyondASCII(inst))
	for b := range set {
		switch {
		case inst.Op == syntax.InstMatch:
			set[b] = true
		case b == endOfText:
			set[b] = inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg) == syntax.EmptyEndText
		case b >= utf8.RuneSelf:
			set[b] = beyondASCII
		default:
			set[b] = takesRune(inst.Op) && inst.MatchRune(rune(b))
		}
	}
	return &set
}

func foldsBeyondASCII(inst *syntax.Inst) bool {
	other := unicode.SimpleFold(inst.Rune[0])
	return syntax.Flags(inst.Arg)&syntax.FoldCase != 0 && max(other, unicode.SimpleFold(other)) >= utf8.RuneSelf
}

func (s *byteSet) add(other *byteSet) (changed bool) {
	for b, in := range other {
		if in && !s[b] {
			s[b], changed = true, true
		}
	}
	return changed
}

// runOf returns the run of a fork whose way into body leads straight back, or else nil.
func (p *Pattern) runOf(fork, body, exit uint32, greedy bool) *byteSet {
	if !takesRune(p.steps[body].Op) || p.steps[body].Out != fork {
		return nil
	}
	// If the exit cannot fail, a greedy loop never comes back for it.
	certain := exit
	for p.steps[certain].Op == syntax.InstCapture {
		certain = p.steps[certain].Out
	}
	var run byteSet
	for b := range utf8.RuneSelf {
		run[b] = p.steps[body].first[b] && (!p.steps[exit].first[b] || greedy && p.steps[certain].Op == syntax.InstMatch)
	}
	return &run
}
