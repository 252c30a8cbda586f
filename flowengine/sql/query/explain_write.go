package query

import (
	"bytes"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/partition"
)

func (e *explainer) insertion() error {
	p, t := e.plan, e.plan.Target
	where := "any of " + counted(len(e.env.Rows.Partitions(t, nil)), "partition")
	if p.Values != nil {
		spans, err := e.proposed()
		if err != nil {
			return err
		}
		where = e.touched(t, nil, spans)
	}
	switch {
	case t.HiddenID >= 0:
		e.step("insert into %s, in %s, with new hidden ids", t.Name, where)
	case p.Change == nil:
		e.step("insert into %s, in %s, refusing a key that is there", t.Name, where)
	case p.Change.Set == nil:
		e.step("insert into %s, in %s, leaving a row that is there", t.Name, where)
	default:
		e.step("insert into %s, in %s, or else %s", t.Name, where, e.assignments())
	}
	if len(p.Values) != 1 {
		e.step("check all rows, and sort them by key")
	}
	if p.Query != nil {
		return e.selection()
	}
	return nil
}

// proposed returns the keys of VALUES, in order.
func (e *explainer) proposed() (spans []partition.Span, err error) {
	l := e.load()
	err = l.evaluate(func(b *column.Batch) error {
		keys, _, err := l.encoder.Encode(b)
		for row := range keys.Len() {
			spans = append(spans, partition.Only(bytes.Clone(keys.Text(row))))
		}
		return err
	})
	slices.SortFunc(spans, func(a, b partition.Span) int { return bytes.Compare(a.From, b.From) })
	return spans, err
}

func (e *explainer) changing() {
	t, c := e.plan.Target, e.plan.Change
	scan, reach := e.find(0)
	what := "delete from " + t.Name
	if c.Set != nil {
		what = "update " + t.Name
	}
	if text := e.assignments(); text != "" {
		what += " " + text
	}
	if isPoint(scan) {
		e.step("%s, in one step at the owner of %s", what, e.scanned(scan))
	} else {
		e.step("%s, at each key's owner", what)
		e.step("gather the keys of those rows from %s, side by side", e.scanned(scan))
	}
	e.read(scan, reach, e.newChanger(new(taskArguments)).wanted())
}

func (e *explainer) assignments() string {
	t, c := e.plan.Target, e.plan.Change
	format := func(x *expr.Expr) string {
		return x.Format(func(i int) string {
			if i >= t.Visible {
				return "excluded." + t.Fields[i-t.Visible].Name
			}
			return t.Fields[i].Name
		})
	}
	var set, parts []string
	for i, value := range c.Set {
		if value != nil {
			set = append(set, t.Fields[i].Name+" = "+format(value))
		}
	}
	if set != nil {
		parts = append(parts, "set "+strings.Join(set, ", "))
	}
	if c.Where != nil {
		parts = append(parts, "where "+format(c.Where))
	}
	return strings.Join(parts, " ")
}
