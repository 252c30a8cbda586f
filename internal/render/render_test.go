package render

import (
	"errors"
	"strings"
	"testing"
)

func TestFormats(t *testing.T) {
	const first = `{"a":"日本","n":9007199254740993,"a":null}` + "\n"
	const second = `{"n":-1.50,"a":"=1+\u001b[2J` + "\u009b" + `","a":"x,\ny"}` + "\n"
	for _, c := range []struct {
		printer Printer
		want    string
	}{
		{Printer{Format: Table}, "a     n                 a\n日本  9007199254740993\n=1+ [2J   -1.50             x, y\n\nnone\n\n<plan>\n  step\n"},
		{Printer{Format: JSON}, first + strings.ReplaceAll(second, "\u009b", `\u009b`) + `{"text":"<plan>\n  step"}` + "\n"},
		{Printer{Format: CSV}, "a,n,a\n日本,9007199254740993,\n'=1+\x1b[2J\u009b,-1.50,\"x,\ny\"\n\nnone\n\ntext\n\"<plan>\n  step\"\n"},
		{Printer{Format: CSV, Terminal: true}, "a,n,a\n日本,9007199254740993,\n'=1+ [2J ,-1.50,\"x, y\"\n\nnone\n\ntext\n<plan>   step\n"},
	} {
		var out strings.Builder
		p := c.printer
		p.Out = &out
		if err := errors.Join(p.Begin([]string{"a", "n", "a"}), p.Rows([]byte(first))); err != nil || !strings.Contains(out.String(), "日本") {
			t.Errorf("%s holds rows back: %q, %v", p.Format, &out, err)
		}
		err := errors.Join(p.Rows([]byte(second)), p.Begin([]string{"none"}), p.Text("<plan>\n  step"), p.End())
		if err != nil || out.String() != c.want {
			t.Errorf("%s: got %q, %v\nwant %q", p.Format, &out, err, c.want)
		}
	}
}

func TestCSVEscapesFormulasAndKeepsEmptyRows(t *testing.T) {
	for text, want := range map[string]string{
		"@SUM(A1)": "'@SUM(A1)", "+1": "'+1", "-1+2": "'-1+2", "  =1": "'  =1", "\t1": "'\t1", "-1.5": "-1.5", "a=1": "a=1", "": `""`,
	} {
		if got := string(appendCSV(nil, [][]cell{texts([]string{text})}, false)); got != want+"\n" {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestARowThatIsNoObjectIsAnError(t *testing.T) {
	for _, line := range []string{"[1]", `{"a":`, `{"a":1`, "text"} {
		if _, err := parse([]string{"a"}, []byte(line)); err == nil {
			t.Errorf("%s passed", line)
		}
	}
}

func TestAlign(t *testing.T) {
	if got := Align([][]string{{"name", "x", "error"}, {"a\tb\u202ec", "", "bad"}, {"d"}}); got != "name   x  error\na b c     bad\nd\n" {
		t.Errorf("got %q", got)
	}
}
