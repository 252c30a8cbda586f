//go:build unix

package process_test

import (
	"strings"
	"testing"
)

func TestWrongScriptIsRefusedBeforeAnyOfItRuns(t *testing.T) {
	w := newWorkspace(t)
	w.prepareCopy(3)
	w.write("job.sql", copyJob+"SELECT nite FROM notes;")
	w.wantRefusal(`job.sql:5:8: no column "nite"`, "did you mean note?")
}

func TestScriptNestedOverTheLimitIsRefused(t *testing.T) {
	w := newWorkspace(t)
	w.prepareCopy(3)
	w.edit("job.sql", "SELECT id", "SELECT "+strings.Repeat("(", 1_000_000)+"id"+strings.Repeat(")", 1_000_000))
	w.wantRefusal("job.sql:4:", "nested more than 200 levels deep")
}

func TestChangedQueryIsRefused(t *testing.T) {
	w := newWorkspace(t)
	want := w.interruptMidway(w.prepareCount)
	for _, change := range [][2]string{
		{"TUMBLE(INTERVAL '1' SECOND)", "TUMBLE(INTERVAL '2' SECOND)"},
		{"COUNT(*)", "SUM(user)"},
		{"WHERE", "WHERE user > 5 AND"},
		{"user BIGINT", "user VARCHAR"},
		{"'path' = 'in'", "'path' = 'in/a.json'"},
		{"'path' = 'out'", "'path' = 'out/elsewhere'"},
	} {
		t.Run(change[1], func(t *testing.T) {
			w := &workspace{t, w.dir}
			w.write("job.sql", countJob)
			w.edit("job.sql", change[0], change[1])
			w.wantRefusal("counted: the query has changed", "was: ", "now: ", "Put the query back")
		})
	}
	w.write("job.sql", countJob)
	w.resume().WantSuccess("It resumed")
	w.wantRows("out", want)
}

func TestSameQueryInOtherWordsCarriesOn(t *testing.T) {
	for name, reword := range map[string]*strings.Replacer{
		"white space": strings.NewReplacer(", ", " ,\n\t", ";", " -- A comment.\n;"),
		"letter case": strings.NewReplacer("SELECT", "select", "COUNT", "count", "visits", "Visits", "counted", "COUNTED", "ts ", "TS "),
		"aliases":     strings.NewReplacer("v.", "totals.", ") v;", ") AS totals;", "AS w", "AS span", "BY w", "BY span"),
		"options":     strings.NewReplacer("'1 ms'", "'1 hour', 'partitions' = '7'", "'in'", "'./in/', 'bad_data' = 'reject'"),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			want := w.interruptMidway(w.prepareCount)
			w.write("job.sql", reword.Replace(countJob))
			w.resume().WantSuccess("It resumed")
			w.wantRows("out", want)
		})
	}
}
