package regex

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// compare checks the first match against regexp's, and every match against a pattern that is left to regexp.
func compare(t *testing.T, m *Matcher, expression string, texts ...string) {
	p, err := Compile(expression)
	if err != nil {
		return
	}
	plain := *p
	plain.steps = nil
	all := func(p *Pattern, text []byte) (matches []int) {
		m.Each(p, text, func(bounds []int) bool { matches = append(matches, bounds...); return true })
		return matches
	}
	for _, text := range texts {
		if got, want := m.Find(p, []byte(text)), p.standard.FindStringSubmatchIndex(text); !slices.Equal(got, want) {
			t.Fatalf("%q in %q: got %v, want %v", expression, text, got, want)
		}
		if got := m.Matches(p, []byte(text)); got != p.standard.MatchString(text) {
			t.Fatalf("%q in %q: got %v", expression, text, got)
		}
		if got, want := all(p, []byte(text)), all(&plain, []byte(text)); !slices.Equal(got, want) {
			t.Fatalf("each %q in %q: got %v, want %v", expression, text, got, want)
		}
	}
}

func TestRandomPatternsMatchAsInRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	var pattern func(depth int) string
	pattern = func(depth int) string {
		if depth == 0 || r.IntN(5) == 0 {
			return pick("a", "b", "ab", "é", ".", "[^a]", "[a-k]", `\b`, `\B`, "^", "$", "", `\n`, "(?i:k)", `\w`)
		}
		return fmt.Sprintf(pick("%s%s", "%s%s", "(%s|%s)", "(%s)*%s", "(?:%s)*%s", "(?:%s)+%s", "%s(?:%s)*?", "(%s)?%s", "(?:%s){1,2}%s", "%s(%s)+?"), pattern(depth-1), pattern(depth-1))
	}
	var m Matcher
	for range 1500 {
		texts := make([]string, 8)
		for i := range texts {
			for range r.IntN(8) {
				texts[i] += pick("a", "a", "b", "é", " ", "\n", "\u212a")
			}
		}
		compare(t, &m, pick("", "(?s)", "(?m)")+pattern(3), texts...)
	}
}

func TestLargePatternsAndTexts(t *testing.T) {
	long := strings.Repeat("a", maxTried-2)
	compare(t, new(Matcher), "(a*)*b|c", long+"c", long+"ccc")
	compare(t, new(Matcher), "(a?){100}(b|c){0,900}x", long[:120]+"bcx")
	var counting []byte // It leads to more states than an automaton keeps.
	for i := range 1000 {
		counting = fmt.Appendf(counting, "%b", i*i)
	}
	compare(t, new(Matcher), "1[01]{14}[xy]", string(counting), string(counting)+"x", "1é")
	compare(t, new(Matcher), "(a?){100}x", long[:120]+"x")
}

func FuzzFind(f *testing.F) {
	f.Add(`(&|^)channel_id=([^&]*)`, "a=1&channel_id=é&b")
	f.Add(`(?i)(a|b*?)+\bk$`, "ab K")
	f.Fuzz(func(t *testing.T, expression, text string) {
		if utf8.ValidString(text) {
			compare(t, new(Matcher), expression, text)
		}
	})
}

func BenchmarkFind(b *testing.B) {
	const expression = `(&|^)channel_id=([^&]*)`
	text := []byte("https://www.example.com/abcd/efgh/ijkl/item.htm?query=1&channel_id=1234567890")
	b.Run("regex", func(b *testing.B) {
		p, _ := Compile(expression)
		for m := new(Matcher); b.Loop(); {
			m.Find(p, text)
		}
	})
	b.Run("regexp", func(b *testing.B) {
		for p := regexp.MustCompile(expression); b.Loop(); {
			p.FindSubmatchIndex(text)
		}
	})
}
