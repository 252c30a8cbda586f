package file

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestWhichFilesAPathStandsFor(t *testing.T) {
	t.Chdir(t.TempDir())
	for name := range strings.FieldsSeq("in/a.json in/b.txt in/_SUCCESS in/.a.json in/day/c.json in/_tmp/d.json .cache/e.json odd[1].json") {
		write(t, name, "")
	}
	must(t, os.Mkdir("empty", 0o777))
	for path, want := range map[string]string{
		"in/a.json":        "in/a.json",
		"./in//a.json":     "in/a.json",
		"in":               "in/a.json in/b.txt in/day/c.json",
		"in/":              "in/a.json in/b.txt in/day/c.json",
		"in/*":             "in/a.json in/b.txt in/day/c.json",
		"in/**":            "in/a.json in/b.txt in/day/c.json",
		"in/*.json":        "in/a.json",
		"./in/?.{txt,csv}": "in/b.txt",
		"**/?.json":        "in/a.json in/day/c.json",
		"in/_SUCCESS":      "in/_SUCCESS",
		"in/_*/*":          "in/_tmp/d.json",
		".cache":           ".cache/e.json",
		".cache/*.json":    ".cache/e.json",
		"odd[1].json":      "odd[1].json",
		"empty":            "",
	} {
		files, err := Source{Path: path}.list(positions{}.has)
		if got := filepath.ToSlash(strings.Join(slices.Sorted(maps.Keys(files)), " ")); err != nil || got != want {
			t.Errorf("%s: got %q and %v, want %q", path, got, err, want)
		}
	}
	for path, message := range map[string]string{
		"in/a.jsno":    `did you mean "in/a.json"?`,
		"nowhere/else": "check the table's 'path'",
		"in/*.csv":     `the pattern "in/*.csv" matches no file in `,
		"in/*SUCCESS":  "matches no file",
		"in/[":         "cannot be matched",
		os.DevNull:     "is a pipe or a device",
	} {
		_, err := Source{Path: path}.list(positions{}.has)
		wantError(t, err, message)
	}
}

func TestReadsForetellsWhatIsListed(t *testing.T) {
	for _, sink := range []string{"out", "in", "in/out", "in/_out", "in/.hidden/out", "in/day/out", "inner"} {
		t.Run(sink, func(t *testing.T) {
			t.Chdir(t.TempDir())
			s := begin(t, sink, 1)
			write(t, "in/a.json", "")
			must(t, s.Publish(t.Context(), [][]byte{stage(t, s.NewWriter(), "{}\n")}))
			for path := range strings.FieldsSeq(". in ./in/ in/a.json in/*.json in/*.txt in/* in/*/*.json in/** **/*.json i* in/_out in/_*/* */part-* in/part-*-*.json") {
				files, _ := Source{Path: path}.list(positions{}.has) // A path with no files reads nothing.
				listed := slices.ContainsFunc(slices.Collect(maps.Keys(files)), func(name string) bool { return strings.Contains(name, partPrefix) })
				if (Files{}).Reads(path, sink, "json") != listed {
					t.Errorf("%s: Reads says %t", path, !listed)
				}
			}
		})
	}
}

func TestAFileIsListedOnceHoweverManyLinksLeadToIt(t *testing.T) {
	t.Chdir(t.TempDir())
	for name := range strings.FieldsSeq("in/b in/day/c outside") {
		write(t, name, "")
	}
	for link, to := range map[string]string{"in/a": "b", "in/current": "day", "in/x": "../outside", "in/y": "x"} {
		must(t, os.Symlink(to, link))
	}
	for _, c := range []struct{ path, known, want string }{
		{"in", "", "in/b in/day/c in/x"}, {"in/*/c", "", "in/day/c"}, {"in/a", "", "in/a"}, {"in/current", "", "in/current/c"},
		{"in", "in/y", "in/b in/day/c in/y"},
	} {
		files, err := Source{Path: c.path}.list(positions{c.known: {}}.has)
		if got := filepath.ToSlash(strings.Join(slices.Sorted(maps.Keys(files)), " ")); err != nil || got != c.want {
			t.Errorf("%+v: got %q and %v", c, got, err)
		}
	}
}
