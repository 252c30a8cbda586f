package catalog

import (
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/suggest"
	"github.com/weirstream/weir/partition/usercode"
)

// loosely returns the form under which a column's name is a field's.
var loosely = strings.NewReplacer("_", "", "-", "").Replace

// CheckFeed refuses a flow's query if its rows would fill the flow's type wrongly, or in part for what must be a slip.
func (s *Streaming) CheckFeed(fields []column.Field, key int) error {
	unfilled, spare := slices.Clone(s.Flow.Takes), ""
	for i, f := range fields {
		at := slices.IndexFunc(unfilled, func(c usercode.Column) bool { return strings.EqualFold(loosely(c.Name), loosely(f.Name)) })
		if at < 0 {
			if i != key {
				spare = f.Name
			}
			continue
		}
		if c := unfilled[at]; !fills(f.Type, c.Type) {
			return s.Script.Errorf(s.Query, "write CAST(… AS "+c.Type+")", "the column %s is %s, and the flow's field %s takes %s", f.Name, f.Type, c.Name, c.Type)
		}
		unfilled = slices.Delete(unfilled, at, at+1)
	}
	if spare == "" || len(unfilled) == 0 {
		return nil
	}
	var names []string
	for _, c := range unfilled {
		names = append(names, c.Name)
	}
	hint := suggest.Hint(spare, names, "name it with AS, or leave it out")
	return s.Script.Errorf(s.Query, hint, "the column %q fills no field of the flow's, which has none for %s", spare, strings.Join(names, ", "))
}

// fills reports whether a value's JSON can be read into a field. VARCHAR stands for any that SQL has no type for, too.
func fills(from column.Type, field string) bool {
	whole := from.IsInteger() || from.Kind == column.Decimal && from.Scale == 0
	switch {
	case from.Kind == column.Null:
		return true
	case field == "BIGINT", strings.HasPrefix(field, "DECIMAL"):
		return whole
	case field == "DOUBLE":
		return from.IsNumber()
	case field == "BOOLEAN":
		return from.Kind == column.Bool
	default:
		return true
	}
}
