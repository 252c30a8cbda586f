package operator

import (
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/internal/sqlstate"
)

// Rejection is a row that was left out, with the reason.
type Rejection struct {
	// Late tells a row that came after its window from one that is bad data.
	Late bool `json:"late,omitempty"`
	// Place is the row's position in its source. A row made by a window or a join has none.
	Place string `json:"place,omitempty"`
	// Column is the column or clause at fault, if there is one.
	Column string `json:"column,omitempty"`
	Reason string `json:"reason"`
	// Row is the row's line in its source, or else its values.
	Row string `json:"row"`
	// Code is for a statement, which fails with it.
	Code sqlstate.Code `json:"-"`
}

func (b *Batch) faulted(what string, fault expr.Fault) Rejection {
	r := b.Rejection(fault.Row, what, fault.Reason())
	r.Code = fault.Code()
	return r
}

// Rejection starts the Rejection of one of the batch's rows.
func (b *Batch) Rejection(row int32, what, reason string) Rejection {
	r := Rejection{Column: what, Reason: reason}
	if b.Origin != nil {
		r.Place, r.Row = b.Origin.Describe(b.Rows[row])
	} else {
		r.Row = describe(b.Cols, int(row))
	}
	return r
}

func describe(cols []*column.Vector, row int) string {
	var values []string
	for _, col := range cols {
		if col == nil {
			continue
		}
		if col.Nulls.Has(row) {
			values = append(values, "NULL")
		} else {
			values = append(values, string(col.Format(nil, row)))
		}
	}
	return "(" + strings.Join(values, ", ") + ")"
}
