package session

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	front "github.com/weirstream/weir/router/session"
)

// errand is some statements that follow one another, and the part of their script that has them.
type errand struct {
	front.Script
	script     *syntax.Script
	statements []syntax.Statement
	part       syntax.Span
}

// askLeader has the leader run an errand, and gives its answers as they come.
func (s *session) askLeader(ctx context.Context, e errand, out front.Output) error {
	changes := 0
	for _, node := range e.statements {
		if err := s.allow(node); err != nil {
			return err
		} else if changeOf(node) != "" {
			changes++
		}
	}
	if !slices.ContainsFunc(e.statements, func(node syntax.Statement) bool { _, is := node.(*syntax.Query); return is }) {
		s.finite.Add(1)
		defer s.finite.Add(-1)
	}
	a := &answers{out: out, session: s, statements: e.statements}
	// The leader answers only once all changes are made.
	answered := false
	send := func(r *weirv1.ExecuteResponse) error {
		if !answered && changes > 0 {
			s.kept.definitions += changes
			s.refreshed(ctx)
		}
		if isExcuse(r) {
			s.kept.definitions--
		}
		if answered = true; e.Relay != nil {
			return e.Relay(r)
		}
		return a.take(r)
	}
	err := s.timed(ctx, func(ctx context.Context) error {
		err := s.client.Leader(ctx, &weirv1.ExecuteRequest{Sql: e.script.Source(e.part), Name: e.script.Name, Id: e.ID}, send)
		if err != nil && changes > 0 && !answered && (ctx.Err() != nil || codeOf(err) == sqlstate.StatementCompletionUnknown) {
			s.kept.unsure = true
		}
		return err
	})
	if err != nil {
		return e.place(err)
	}
	return a.end()
}

// isExcuse reports whether an answer says why a statement with IF [NOT] EXISTS has changed nothing.
func isExcuse(r *weirv1.ExecuteResponse) bool { return strings.HasPrefix(r.GetDone(), "There is ") }

// place points an error of the leader's into the whole script.
func (e errand) place(err error) error {
	fault := front.Explain(err)
	if _, here := errors.AsType[*syntax.Error](err); here || fault.Script != e.script.Name {
		return err
	}
	at := syntax.Span{From: e.part.From + int(fault.Start), To: e.part.From + int(fault.End)}
	return e.script.Errorf(at, fault.Hint, "%s", fault.Message).Coded(sqlstate.Code(fault.Sqlstate))
}

// answers turns the leader's into a front.Output's. Each statement's begins with one
// response that is not rows.
type answers struct {
	out     front.Output
	session *session
	// statements are those still to be answered, and current is the one whose rows are coming, if any.
	statements []syntax.Statement
	current    syntax.Statement
	rows       *jsonRows
	count      int64
}

func (a *answers) take(r *weirv1.ExecuteResponse) error {
	if lines := r.GetRows(); lines != "" {
		return a.takeRows(lines)
	} else if _, query := a.current.(*syntax.Query); query && strings.HasPrefix(r.GetDone(), "SELECT ") {
		return a.session.notify(a.out, front.Warning, r.GetDone())
	}
	if err := a.end(); err != nil || len(a.statements) == 0 {
		return err
	}
	a.current, a.statements, a.count = a.statements[0], a.statements[1:], 0
	switch part := r.Part.(type) {
	case *weirv1.ExecuteResponse_Columns:
		return a.begin(part.Columns.Columns)
	case *weirv1.ExecuteResponse_Text:
		command, _ := commandOf(a.current)
		return showText(a.out, command, part.Text)
	case *weirv1.ExecuteResponse_Done:
		if created, _ := a.current.(*syntax.CreateStreamingTable); isExcuse(r) || strings.Contains(part.Done, "\n") || created != nil && created.Insert != nil {
			return a.session.notify(a.out, front.Notice, part.Done)
		}
	}
	return nil
}

func (a *answers) begin(columns []*weirv1.Column) error {
	fields := make([]column.Field, len(columns))
	for i, c := range columns {
		t, err := column.ParseType(c.Type)
		if err != nil {
			return err
		}
		fields[i] = column.Field{Name: c.Name, Type: t, NotNull: c.NotNull}
	}
	a.rows = newJSONRows(fields)
	if err := a.out.Columns(fields); err != nil {
		return err
	}
	return a.out.Flush()
}

func (a *answers) takeRows(lines string) error {
	b, err := a.rows.decode(lines)
	if err != nil {
		return sqlstate.Errorf(sqlstate.InternalError, "the leader's rows cannot be read: %v", err)
	}
	a.count += int64(b.Len)
	if err := a.out.Rows(b); err != nil {
		return err
	}
	return a.out.Flush()
}

func (a *answers) end() error {
	if a.current == nil {
		return nil
	}
	command, counted := commandOf(a.current)
	if a.current = nil; !counted {
		a.count = front.NoCount
	}
	return a.out.Done(command, a.count)
}

// showText gives the answer to EXPLAIN as a row for each line, and that to SHOW CREATE as one value.
func showText(out front.Output, command, text string) error {
	text = strings.TrimSuffix(text, "\n")
	if command != "EXPLAIN" {
		return showTexts(out, []string{"statement"}, [][]string{{text}})
	}
	var rows [][]string
	for line := range strings.SplitSeq(text, "\n") {
		rows = append(rows, []string{line})
	}
	return showTexts(out, []string{"QUERY PLAN"}, rows)
}

// asText relays the rows of an EXPLAIN as the leader would give its answer.
type asText struct {
	front.Output
	relay front.Responder
	text  []byte
}

func (t *asText) Columns([]column.Field) error { return nil }

func (t *asText) Rows(b *column.Batch) error {
	for row := range b.Len {
		t.text = append(append(t.text, b.Cols[0].Text(row)...), '\n')
	}
	return nil
}

func (t *asText) Done(string, int64) error {
	return t.relay.Text(string(t.text))
}
