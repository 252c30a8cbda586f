package node

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

// answer is what a SHOW or an EXPLAIN prints.
type answer struct {
	// waits says that it tells of pipelines' rows, so it comes once they have stopped.
	waits bool
	text  func() string
}

func (d *definitions) say(text string) {
	d.answers = append(d.answers, answer{text: func() string { return text }})
}

func (d *definitions) ask(statement syntax.Statement) error {
	switch s := statement.(type) {
	case *syntax.Explain:
		planned, err := d.plan(s.Of)
		if err != nil {
			return err
		}
		d.say(planned.Explain())
	case *syntax.ShowCreate:
		return d.showCreate(s)
	case *syntax.ShowTables:
		if !s.Streaming {
			d.say(d.showTables())
			break
		}
		pipelines := slices.Clone(d.pipelines)
		d.answers = append(d.answers, answer{waits: true, text: func() string { return showPipelines(pipelines) }})
	case *syntax.ShowRejected:
		p, err := d.pipeline(s.Name)
		if err != nil {
			return err
		}
		d.answers = append(d.answers, answer{waits: true, text: func() string { return showRejected(p.rejected) }})
	}
	return nil
}

func (d *definitions) showCreate(s *syntax.ShowCreate) error {
	if s.Streaming {
		p, err := d.pipeline(s.Name)
		if err == nil {
			d.say(p.plan.SQL() + "\n\n" + p.plan.Explain())
		}
		return err
	}
	t, err := d.table(s.Name, nil)
	if err == nil {
		d.say(t.SQL() + "\n")
	}
	return err
}

func (d *definitions) showTables() string {
	rows := [][]string{{"name", "connector", "path", "format", "columns", "event_time"}}
	for _, t := range d.sortedTables() {
		time := ""
		if t.Time != operator.NoTime {
			time = t.Fields[t.Time].Name
		}
		rows = append(rows, []string{t.Name, t.Connector, t.Path, t.Format, strconv.Itoa(len(t.Fields)), time})
	}
	return tabulate(rows)
}

func showPipelines(pipelines []*pipeline) string {
	rows := [][]string{{"name", "status", "restarts", "rows_in", "rows_out", "late_rows", "bad_rows", "watermark", "partitions", "error"}}
	for _, p := range pipelines {
		s, watermark := p.status(), ""
		if s.Watermark != operator.NoWatermark {
			watermark = string(column.AppendTimestamp(nil, s.Watermark))
		}
		if s.Idle {
			watermark += " (idle)"
		}
		reason, _, _ := strings.Cut(s.Reason, "\n")
		number := func(n int64) string { return strconv.FormatInt(n, 10) }
		rows = append(rows, []string{
			s.Name, string(s.Phase), number(int64(s.Restarts)), number(s.In), number(s.Out), number(s.Late), number(s.Bad),
			watermark, strconv.Itoa(s.Partitions), reason,
		})
	}
	return tabulate(rows)
}

func showRejected(rejected []operator.Rejection) string {
	rows := [][]string{{"kind", "place", "column", "reason", "row"}}
	for _, r := range rejected {
		kind := "bad"
		if r.Late {
			kind = "late"
		}
		rows = append(rows, []string{kind, r.Place, r.Column, r.Reason, r.Row})
	}
	return tabulate(rows)
}

// tabulate lines cells up. Control characters in them are not left to act as such.
func tabulate(rows [][]string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = strings.Map(func(r rune) rune {
				if unicode.IsControl(r) {
					return ' '
				}
				return r
			}, cell)
		}
		_, _ = fmt.Fprintln(w, strings.TrimRight(strings.Join(row, "\t"), "\t")) // A Builder takes all.
	}
	_ = w.Flush()
	return text.String()
}

func printAnswers(out io.Writer, answers []answer) error {
	for _, a := range answers {
		if _, err := fmt.Fprintln(out, a.text()); err != nil {
			return err
		}
	}
	return nil
}
