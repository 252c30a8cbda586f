package syntax_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/weirstream/weir/flowengine/sql/syntax"
)

func TestErrorLayout(t *testing.T) {
	repeat := strings.Repeat
	// The fault is marked «so».
	for name, c := range map[string]struct{ text, hint, place, source, carets string }{
		"plain":          {"a\n  b «cd» e\nf", "try", "2:5", "    2 |   b cd e", "      |     ^^ try"},
		"no hint":        {"«a»", "", "1:1", "    1 | a", "      | ^"},
		"empty span":     {"ab«»", "try", "1:3", "    1 | ab", "      |   ^ try"},
		"empty script":   {"«»", "", "1:1", "    1 |", "      | ^"},
		"tabs":           {"\ta\t«b»", "", "1:4", "    1 |     a    b", "      |          ^"},
		"CRLF":           {"a\r\n\r\nb «c»\r\n", "", "3:3", "    3 | b c", "      |   ^"},
		"lone CR":        {"a\r«b»\rc", "", "2:1", "    2 | b", "      | ^"},
		"accents":        {"ée\u0301 «ü»", "", "1:5", "    1 | ée\u0301 ü", "      |    ^"},
		"wide":           {"天气 «温度»", "", "1:4", "    1 | 天气 温度", "      |      ^^^^"},
		"control":        {"\x1b«a»", "", "1:2", "    1 | \ufffda", "      |  ^"},
		"several lines":  {"a «bc\nde» f", "", "1:3", "    1 | a bc", "      |   ^^"},
		"six-digit line": {repeat("\n", 99999) + "«a»", "", "100000:1", "100000 | a", "       | ^"},
		"long line": {
			repeat("a", 500) + "«b»" + repeat("c", 500), "", "1:501",
			"    1 | …" + repeat("a", 40) + "b" + repeat("c", 78) + "…", "      | " + repeat(" ", 41) + "^",
		},
		"long span": {"«" + repeat("é", 500) + "»", "", "1:1", "    1 | " + repeat("é", 120) + "…", "      | " + repeat("^", 120)},
	} {
		before, rest, _ := strings.Cut(c.text, "«")
		fault, after, _ := strings.Cut(rest, "»")
		at := syntax.Span{From: len(before), To: len(before + fault)}
		got := script(before+fault+after).Errorf(at, c.hint, "fault %d", 1).Error()
		if want := "job.sql:" + c.place + ": fault 1\n" + c.source + "\n" + c.carets; got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestEncodings(t *testing.T) {
	const text = "SELECT 'é天😀'\r\n"
	for _, e := range []encoding.Encoding{
		unicode.UTF8,
		unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		data, err := e.NewEncoder().Bytes([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if s, err := syntax.NewScript("job.sql", data); err != nil || s.Text != text {
			t.Errorf("%v: got %+v, %v", e, s, err)
		}
	}
}

func TestOtherEncodingsAreRefused(t *testing.T) {
	for _, data := range []string{"SELECT 'caf\xe9'", "SELECT caf\xe9", "S\x00E\x00L\x00"} {
		s, err := syntax.NewScript("job.sql", []byte(data))
		if err != nil {
			t.Fatal(err)
		}
		if got := answer(s.Text); !strings.Contains(got, "save the script as UTF-8") {
			t.Errorf("%q: %s", data, got)
		}
	}
}
