//go:build unix

package kafka_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/test/internal/broker"
	"github.com/weirstream/weir/test/internal/cases"
	"github.com/weirstream/weir/test/internal/cluster"
)

// origin is where event time begins.
var origin = time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)

// stamp returns a time after origin as Weir writes it.
func stamp(after time.Duration) string { return origin.Add(after).Format("2006-01-02T15:04:05") }

// ids returns a row for each number in a range. They are both what a new job reads and what it writes.
func ids(from, to int) (rows []string) {
	for id := from; id < to; id++ {
		rows = append(rows, fmt.Sprintf(`{"id":%d}`, id))
	}
	return rows
}

func idOf(t *testing.T, record broker.Record) int {
	t.Helper()
	var row struct{ ID int }
	cluster.Must(t, json.Unmarshal([]byte(record.Value), &row))
	return row.ID
}

// events returns a row in each of some minutes after origin.
func events(minutes ...int) (rows []string) {
	for _, minute := range minutes {
		rows = append(rows, fmt.Sprintf(`{"at":%q}`, stamp(time.Duration(minute)*time.Minute)))
	}
	return rows
}

// counts returns what countByMinute gives for minutes that each had n events.
func counts(n int, minutes ...int) (rows []string) {
	for _, minute := range minutes {
		rows = append(rows, fmt.Sprintf(`{"minute":%q,"n":%d}`, stamp(time.Duration(minute)*time.Minute), n))
	}
	return rows
}

func span(from, to int) (numbers []int) {
	for n := from; n < to; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	cluster.Must(t, err)
	return string(text)
}

// wantRows compares in any order, and exactly: a message is one row with nothing around it.
func wantRows(t *testing.T, got, want []string) {
	t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		cluster.Must(t, cases.SameRows(got, want))
		t.Fatalf("the rows are spelt as %q, want as %q", slices.Min(got), slices.Min(want))
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
