package cases

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Outcome is what running a script gave, apart from its sinks' files.
type Outcome struct {
	Err    error
	Counts Counts
	Stdout string
}

// Check returns how a run in dir differs from the answer, or nil. It leaves out
// what was printed, which a restart changes.
func (c *Case) Check(dir string, o Outcome) error {
	if len(c.Error) > 0 {
		return c.checkError(dir, o.Err)
	}
	if o.Err != nil {
		return o.Err
	}
	var errs []error
	if o.Counts != c.Counts {
		errs = append(errs, fmt.Errorf("counted %+v, want %+v", o.Counts, c.Counts))
	}
	for _, s := range c.Streams {
		got, err := ReadSink(filepath.Join(dir, s.sink()))
		if err == nil {
			err = SameRows(got, s.Want)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", s.Name, err))
		}
	}
	return errors.Join(errs...)
}

func (c *Case) checkError(dir string, err error) error {
	if err == nil {
		return fmt.Errorf("succeeded, want an error with %q", c.Error)
	}
	message := strings.ToLower(within(dir, err.Error()))
	for _, words := range c.Error {
		if !strings.Contains(message, strings.ToLower(words)) {
			return fmt.Errorf("no %q in the error: %w", words, err)
		}
	}
	return nil
}

// within makes the paths in a text relative to dir.
func within(dir, text string) string { return strings.ReplaceAll(text, dir+"/", "") }

// padding lines up the cells of a printed table, whose widths depend on dir.
var padding = regexp.MustCompile(`(\S)  +`)

// CheckPrinted returns how the output of an unbroken run in dir differs from the answer, or nil.
func (c *Case) CheckPrinted(dir string, o Outcome) error {
	got := strings.FieldsFunc(within(dir, o.Stdout), func(r rune) bool { return r == '\n' })
	same := len(got) == len(c.Prints)
	tidy := func(line string) string { return strings.TrimRight(padding.ReplaceAllString(line, "$1 "), " ") }
	for i := 0; same && i < len(got); i++ {
		want, cut := strings.CutSuffix(tidy(c.Prints[i]), "…")
		same = tidy(got[i]) == want || cut && strings.HasPrefix(tidy(got[i]), want)
	}
	if !same {
		return fmt.Errorf("printed\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(c.Prints, "\n"))
	}
	return nil
}

// ReadSink returns the lines that a file sink has published in dir.
func ReadSink(dir string) (lines []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if strings.ContainsAny(entry.Name()[:1], "._") {
			continue
		}
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(data)) {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	return lines, nil
}
