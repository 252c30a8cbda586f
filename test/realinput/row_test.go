package realinput_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"
)

// row is a result. The engines spell times and numbers differently, so rows are
// compared after they have been decoded and encoded again.
type row struct {
	Opens, Closes         instant
	Package               string
	Events, Tests, Passed int
	Characters, Seconds   *float64
	FirstTest             *string `json:"first_test"`
	LastOutput            *string `json:"last_output"`
}

// instant is a time in UTC, which is written with no zone.
type instant struct{ UTC time.Time }

func (i *instant) UnmarshalText(text []byte) (err error) {
	i.UTC, err = time.Parse("2006-01-02T15:04:05", strings.Replace(string(text), " ", "T", 1))
	return err
}

func parseRows(t *testing.T, text string) (rows []row) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	for decoder.More() {
		var r row
		if err := decoder.Decode(&r); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, r)
	}
	return rows
}

func compare(t *testing.T, got, want []row) {
	t.Helper()
	for _, name := range packages {
		if !slices.ContainsFunc(want, func(r row) bool { return r.Package == name && r.Passed > 0 }) {
			t.Errorf("no test of %s passed, so the input is not what it should be", name)
		}
	}
	surplus := map[string]int{}
	for _, r := range got {
		surplus[encode(t, r)]++
	}
	for _, r := range want {
		surplus[encode(t, r)]--
	}
	for r, n := range surplus {
		if n > 0 {
			t.Errorf("only Weir has %s", r)
		} else if n < 0 {
			t.Errorf("only DuckDB has %s", r)
		}
	}
}

func encode(t *testing.T, r row) string {
	t.Helper()
	text, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
