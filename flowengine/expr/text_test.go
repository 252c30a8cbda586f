package expr

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func randomText(random *rand.Rand, longest int, alphabet ...string) string {
	var text strings.Builder
	for range random.IntN(longest + 1) {
		text.WriteString(alphabet[random.IntN(len(alphabet))])
	}
	return text.String()
}

func TestFieldAgainstSplit(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		s, delimiter := randomText(random, 30, "/", ".", "a", "¯"), "/"+randomText(random, 1, "/")
		fields, n, want := strings.Split(s, delimiter), random.IntN(21)-10, ""
		if 0 < n && n <= len(fields) {
			want = fields[n-1]
		} else if n < 0 && -n <= len(fields) {
			want = fields[len(fields)+n]
		}
		if got := field([]byte(s), []byte(delimiter), int64(n)); string(got) != want {
			t.Fatalf("field %d of %q by %q is %q, want %q", n, s, delimiter, got, want)
		}
	}
}

func TestLikeAgainstRegexp(t *testing.T) {
	random, asRegexp := rand.New(rand.NewPCG(5, 6)), strings.NewReplacer("%", ".*", "_", ".")
	for range 5000 {
		s, pattern := randomText(random, 6, "a", "é"), randomText(random, 6, "a", "é", "%", "_")
		want := regexp.MustCompile("^" + asRegexp.Replace(pattern) + "$").MatchString(s)
		if got, err := Call("like", String(s), String(pattern)); err != nil || got.value.Ints[0] != bit(want) {
			t.Fatalf("%q LIKE %q is not %v (error %v)", s, pattern, want, err)
		}
	}
}
