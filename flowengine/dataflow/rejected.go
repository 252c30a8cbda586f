package dataflow

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/weirstream/weir/flowengine/operator"
)

const (
	// MaxRejected is how many of the latest rejected and late rows a pipeline keeps.
	MaxRejected = 10_000
	// maxRejectedText is how many bytes of such a row's text, and of its reason.
	maxRejectedText = 2 << 10
)

// rejecter returns reject for a node. A source's row that takes several paths, as into a self-join, counts on only one.
func (t *thread) rejecter(n *Node) func(operator.Rejection) error {
	if !t.graph.forks {
		return t.reject
	} else if t.leftOut == nil {
		t.leftOut = map[string]*Node{}
	}
	return func(r operator.Rejection) error {
		switch first := t.leftOut[r.Place]; {
		case t.reading == nil || !r.Late && !t.reading.RejectBad:
		case first == nil:
			t.leftOut[r.Place] = n
		case !n.follows(first) && !first.follows(n):
			return nil
		}
		return t.reject(r)
	}
}

// follows reports whether a node that is before any exchange is another, or takes its rows.
func (n *Node) follows(other *Node) bool {
	return n == other || len(n.Inputs) > 0 && n.Inputs[0].follows(other)
}

// reject counts and keeps a row that was left out, or else stops the pipeline.
func (t *thread) reject(r operator.Rejection) error {
	r.Row, r.Reason = shorten(r.Row, maxRejectedText), shorten(r.Reason, maxRejectedText)
	switch {
	case r.Late:
		t.report.Late++
	case t.reading != nil && t.reading.RejectBad, t.reading == nil && t.plan.RejectBad:
		t.report.Bad++
	case t.reading != nil:
		if t.reading.Mendable {
			return badData(r, "mend the row, or give table "+t.reading.Table)
		}
		return badData(r, "give table "+t.reading.Table)
	default:
		return badData(r, "give streaming table "+t.plan.Name)
	}
	t.keep(r)
	return nil
}

// setAside counts and keeps a bad row, whatever the options say.
func (t *thread) setAside(r operator.Rejection) {
	r.Row, r.Reason = shorten(r.Row, maxRejectedText), shorten(r.Reason, maxRejectedText)
	t.report.Bad++
	t.keep(r)
}

func (t *thread) keep(r operator.Rejection) {
	if len(t.report.rejected) == 2*MaxRejected {
		t.report.rejected = append(t.report.rejected[:0], t.report.rejected[MaxRejected:]...)
	}
	t.report.rejected = append(t.report.rejected, r)
}

func badData(r operator.Rejection, advice string) error {
	var where string
	if r.Place != "" {
		where = r.Place + ": "
	}
	if r.Column != "" {
		where += r.Column + ": "
	}
	return fmt.Errorf("%s%s\n  row: %s\n  Nothing is lost. To go on, %s the option 'bad_data' = 'reject' to set such rows aside",
		where, r.Reason, printable(shorten(r.Row, 200)), advice)
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// printable keeps a row's bytes from being taken for a terminal's commands.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
