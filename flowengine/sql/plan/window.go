package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

// MaxPanes is how many slides a HOP's size may be. Each row is in that many windows.
const MaxPanes = 100_000

type windowKind string

const (
	tumble  windowKind = "TUMBLE"
	hop     windowKind = "HOP"
	session windowKind = "SESSION"
)

var windowKinds = map[string]windowKind{"tumble": tumble, "hop": hop, "session": session}

var windowUsage = map[windowKind]string{
	tumble:  "write TUMBLE(size), as in TUMBLE(INTERVAL '1' MINUTE)",
	hop:     "write HOP(slide, size), as in HOP(INTERVAL '1' MINUTE, INTERVAL '10' MINUTE)",
	session: "write SESSION(gap), as in SESSION(INTERVAL '30' SECOND)",
}

// window is a call of TUMBLE, HOP or SESSION. Only a HOP's slide differs from its size.
type window struct {
	kind        windowKind
	slide, size int64
	at          syntax.Span
}

func isWindow(call *syntax.Call) bool { return windowKinds[call.Name.Text] != "" }

func (w *window) equal(other *window) bool {
	return (w.kind == session) == (other.kind == session) && w.slide == other.slide && w.size == other.size
}

func (w *window) grouping() operator.Grouping {
	return operator.Grouping{Slide: w.slide, Size: w.size, Session: w.kind == session}
}

func (w *window) String() string { return describeWindow(w.grouping()) }

func describeWindow(g operator.Grouping) string {
	switch {
	case g.Session:
		return fmt.Sprintf("SESSION(%s)", span(g.Size))
	case g.Slide != g.Size:
		return fmt.Sprintf("HOP(%s, %s)", span(g.Slide), span(g.Size))
	default:
		return fmt.Sprintf("TUMBLE(%s)", span(g.Size))
	}
}

func span(micros int64) time.Duration { return time.Duration(micros) * time.Microsecond }

// windowOf returns the one window of a query, or nil.
func (b *binder) windowOf(q *syntax.Query, items []item) (found *window, err error) {
	exprs := append(slices.Clone(q.GroupBy), q.Having, q.Qualify)
	for _, it := range items {
		exprs = append(exprs, it.expr)
	}
	for _, e := range exprs {
		findCall(e, func(call *syntax.Call) bool {
			if !isWindow(call) || err != nil {
				return false
			}
			var w *window
			if w, err = b.window(call); err == nil && found != nil && !w.equal(found) {
				err = b.script.Errorf(call, "give each its own query", "a query has one window, and this one has both %s and %s", found, w)
			}
			found = w
			return false
		})
	}
	return found, err
}

func (b *binder) window(call *syntax.Call) (*window, error) {
	w := &window{kind: windowKinds[call.Name.Text], at: call.Span}
	if b.stored != nil {
		return nil, b.unsupported(call, "group by date_bin(INTERVAL '1' MINUTE, column) instead", "%s is for a stream, and a stored table is none", w.kind)
	}
	usage, count := windowUsage[w.kind], 1
	if w.kind == hop {
		count = 2
	}
	if len(call.Args) != count || call.Distinct || call.Filter != nil {
		return nil, b.script.Errorf(call, usage+"; the time is that of the table's WATERMARK", "%s has the wrong arguments", w.kind)
	}
	for _, arg := range call.Args {
		micros, ok := catalog.FixedInterval(arg)
		if !ok || micros == 0 {
			return nil, b.script.Errorf(arg, usage, "a window's length must be an interval literal above zero and up to 250 years, in days or smaller units")
		}
		if w.size = micros; w.slide == 0 {
			w.slide = micros
		}
	}
	switch {
	case w.size%w.slide != 0:
		return nil, b.script.Errorf(call, usage, "a HOP's size (%s) must be a multiple of its slide (%s), which comes first", span(w.size), span(w.slide))
	case w.size/w.slide > MaxPanes:
		return nil, b.script.Errorf(call, "take a longer slide", "a HOP's size may be at most %d times its slide", MaxPanes)
	}
	return w, nil
}

// horizon returns the latest event time that a relation can have if the sources'
// is latest, and how far its watermark lags theirs. It is nil before anything that waits for that.
type horizon func(latest int64) (last, lag int64)

func (h horizon) then(g operator.Grouping) horizon {
	return func(last int64) (_, lag int64) {
		if h != nil {
			last, lag = h(last)
		}
		last, more := g.Horizon(last)
		return last, lag + more
	}
}

// later returns the horizon after a step that keeps its rows' times, and holds the watermark back.
func (h horizon) later(more int64) horizon {
	return func(last int64) (_, lag int64) {
		if h != nil {
			last, lag = h(last)
		}
		return last, lag + more
	}
}

func (h horizon) and(other horizon) horizon {
	if h == nil {
		return other
	} else if other == nil {
		return h
	}
	return func(latest int64) (int64, int64) {
		last, lag := h(latest)
		otherLast, otherLag := other(latest)
		return max(last, otherLast), max(lag, otherLag)
	}
}

// windowed returns a relation's rows as the input of a new window: only those that
// are on time, and with no column left that counts as the window.
func (b *binder) windowed(r relation, w *window) (relation, error) {
	if err := b.appending(r, w.at, "a window"); err != nil {
		return r, err
	} else if r.time == operator.NoTime {
		return r, b.script.Errorf(w.at, "add WATERMARK FOR and a TIMESTAMP column to the columns of "+r.untimed,
			"a window needs event time, and the table %s has no watermark", r.untimed)
	}
	// A window's results leave before the watermark that closed it, so none is late.
	if r.window == nil {
		bucket := w.slide
		if w.kind == session {
			bucket = 1
		}
		r.step = r.step.onTime(r.time, bucket)
	}
	r.columns = slices.Clone(r.columns)
	for i := range r.columns {
		r.columns[i].part, r.columns[i].timed = notWindow, false
	}
	r.window, r.horizon, b.drift = w, r.horizon.then(w.grouping()), max(b.drift, w.size)
	return r, nil
}

// windowOnly reports whether e is a window call, or one of its ends.
func windowOnly(e syntax.Expr) bool {
	if field, ok := e.(*syntax.Field); ok {
		e = field.Of
	}
	call, ok := e.(*syntax.Call)
	return ok && isWindow(call)
}

// identifies reports whether an expression tells one of a relation's windows from all others.
func (r *relation) identifies(e *expr.Expr) bool { return r.identifiesBy(e, nil) }

// identifiesBy is identifies with a window as for partOf.
func (r *relation) identifiesBy(e, window *expr.Expr) bool {
	part := r.partOf(e, window)
	return part == wholeWindow || part == windowEnd || part == windowStart && r.window.kind != session
}
