package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/partition"
)

// explainer writes a run's plan, each step above and outside the one that feeds it.
type explainer struct {
	*run
	lines *column.Vector
	depth int
}

func (r *run) explain(emit func(*column.Batch) error) (err error) {
	e := &explainer{run: r, lines: column.NewVector(textType)}
	switch p := r.plan; {
	case p.Inserts:
		err = e.insertion()
	case p.Target != nil:
		e.changing()
	default:
		err = e.selection()
	}
	if err != nil {
		return err
	}
	if e.depth = 0; r.plan.Target == nil && r.env.Stale > 0 {
		e.step("staleness: up to %s, so followers and indexes that lag may answer", r.env.Stale)
	} else {
		e.step("staleness: none, so it sees every acknowledged write")
	}
	r.result.Count = int64(e.lines.Len())
	return emit(&column.Batch{Len: e.lines.Len(), Cols: []*column.Vector{e.lines}})
}

func (e *explainer) step(format string, args ...any) {
	e.lines.AppendText(fmt.Appendf(nil, strings.Repeat("  ", e.depth)+format, args...))
	e.depth++
}

func (e *explainer) selection() error {
	q := e.plan.Query
	if q.Table == nil {
		e.stages(q.Stages, false)
		return nil
	}
	var enough int64
	if e.limit != nil {
		l := &limiter{run: e.run, Limit: e.limit}
		if err := l.begin(); err != nil {
			return err
		}
		enough = l.enough()
	}
	scan, reach := e.find(enough)
	how, gathered := "side by side", e.gathered
	if scan.InOrder {
		how, gathered = "in the order of their keys, with no sort", gathered[1:]
	}
	e.stages(gathered, false)
	e.step("gather from %s, %s", e.scanned(scan), how)
	if e.group != nil {
		e.step("partly %s", gathered[0])
	} else if e.order != nil && !scan.InOrder && 0 < enough && enough <= maxKept {
		e.step("keep the first %d of a %s", enough, gathered[0])
	}
	e.stages(e.pushed, e.group != nil)
	e.read(scan, reach, q.Wanted)
	return nil
}

// stages leaves out the projections that only prepare an aggregate.
func (e *explainer) stages(stages []plan.Stage, grouped bool) {
	for _, s := range slices.Backward(stages) {
		if !grouped || !s.Projects() {
			e.step("%s", s)
		}
		grouped = s.Group != nil
	}
}

func (e *explainer) read(scan stored.Scan, reach stored.Reach, wanted []bool) {
	t := scan.Table
	text, space := "read "+t.Name, t.Keyspace
	if index := scan.Index; index != nil && index.Global {
		text, space = text+" through the global index "+index.Name, index.Keyspace
	} else if index != nil {
		text, space = text+" through the local index "+index.Name, index.Keyspace
	}
	by := space.Columns[:reach.Pinned]
	if reach.Bounded {
		by = space.Columns[:reach.Pinned+1]
	}
	switch n := len(scan.Spans); {
	case n == 0:
		text += ", where no row can pass"
	case scan.Index == nil && reach.Pinned == len(space.Columns):
		text += fmt.Sprintf(", looking up %s of (%s)", counted(n, "key"), names(t, by))
	case len(by) > 0:
		text += fmt.Sprintf(", in %s of (%s)", counted(n, "span"), names(t, by))
	default:
		text += ", all rows"
	}
	if scan.Reverse {
		text += ", backwards"
	}
	if scan.Each > 0 {
		text += fmt.Sprintf(", stopping after %s from each span", counted(int(scan.Each), "row"))
	}
	var decoded []int
	for i := range t.Fields {
		if wanted == nil || wanted[i] {
			decoded = append(decoded, i)
		}
	}
	e.step("%s, decoding [%s]", text, names(t, decoded))
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func names(t *stored.Table, fields []int) string {
	var list []string
	for _, i := range fields {
		list = append(list, t.Fields[i].Name)
	}
	return strings.Join(list, ", ")
}

func (e *explainer) scanned(scan stored.Scan) string {
	switch {
	case scan.Index == nil || len(scan.Spans) == 0 && !scan.Index.Global:
		return e.touched(scan.Table, nil, scan.Spans)
	case scan.Index.Global:
		return e.touched(scan.Table, scan.Index, scan.Spans)
	default:
		return e.touched(scan.Table, nil, scan.Within)
	}
}

// touched says which partitions some spans meet, of a table or of its global index.
func (e *explainer) touched(t *stored.Table, global *stored.Index, spans []partition.Span) string {
	const mostNamed = 12
	all, count := e.env.Rows.Partitions(t, global), 0
	var named []string
	for _, p := range all {
		for len(spans) > 0 && !spans[0].Below(p.From) {
			spans = spans[1:]
		}
		if len(spans) == 0 || !p.Below(spans[0].From) {
			continue
		}
		if count++; p.Name != "" && !slices.Contains(named, p.Name) {
			named = append(named, p.Name)
		}
	}
	text := fmt.Sprintf("%d of %s", count, counted(len(all), "partition"))
	if len(named) > mostNamed {
		named = append(named[:mostNamed], "…")
	}
	if named != nil {
		text += " (" + strings.Join(named, ", ") + ")"
	}
	return text
}
