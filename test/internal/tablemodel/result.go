package tablemodel

import (
	"fmt"
	"slices"
)

// result is a query's rows before its OFFSET and LIMIT. Rows that tie may come in any order.
type result struct {
	rows          []resultRow
	order         []sortKey
	offset, limit int
}

// resultRow has a value in by for each key of the order.
type resultRow struct{ shown, by []value }

type sortKey struct{ descending, nullsFirst bool }

func (r *result) compareRows(x, y resultRow) int {
	for i, key := range r.order {
		v, w := x.by[i], y.by[i]
		order := v.compare(w)
		switch {
		case v.null != w.null:
			return int(truthOf(v.null != key.nullsFirst))
		case order != 0 && key.descending:
			return -order
		case order != 0:
			return order
		}
	}
	return 0
}

func spelled(values []value) (texts []string) {
	for _, v := range values {
		texts = append(texts, v.String())
	}
	return texts
}

func (r *result) compare(got [][]string) error {
	slices.SortFunc(r.rows, r.compareRows)
	if want := min(max(len(r.rows)-r.offset, 0), r.limit); len(got) != want {
		return fmt.Errorf("got %d rows, want %d: %q", len(got), want, got)
	}
	// Each run of rows that tie is named by its first.
	type tied struct {
		run int
		row string
	}
	runs, left := make([]int, len(r.rows)), map[tied]int{}
	for i, row := range r.rows {
		if runs[i] = i; i > 0 && r.compareRows(r.rows[i-1], row) == 0 {
			runs[i] = runs[i-1]
		}
		left[tied{runs[i], fmt.Sprintf("%q", spelled(row.shown))}]++
	}
	for i, row := range got {
		at := tied{runs[r.offset+i], fmt.Sprintf("%q", row)}
		if left[at]--; left[at] < 0 {
			return fmt.Errorf("row %d is %q, want %q or one that ties with it", i+1, row, spelled(r.rows[r.offset+i].shown))
		}
	}
	return nil
}
