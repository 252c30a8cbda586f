package session

import (
	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/rowlog"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// rowsBytes is the most rows in a response, unless one is larger.
const rowsBytes = 1 << 20

// Responder takes the responses of an Execute call.
type Responder func(*weirv1.ExecuteResponse) error

// Done says what a statement changed, or gives a notice.
func (send Responder) Done(text string) error {
	return send(&weirv1.ExecuteResponse{Part: &weirv1.ExecuteResponse_Done{Done: text}})
}

// Text gives the answer to EXPLAIN or SHOW CREATE.
func (send Responder) Text(text string) error {
	return send(&weirv1.ExecuteResponse{Part: &weirv1.ExecuteResponse_Text{Text: text}})
}

// Columns begins an answer that has rows.
func (send Responder) Columns(fields []column.Field) error {
	columns := &weirv1.Columns{}
	for _, f := range fields {
		columns.Columns = append(columns.Columns, &weirv1.Column{Name: f.Name, Type: f.Type.String(), NotNull: f.NotNull})
	}
	return send(&weirv1.ExecuteResponse{Part: &weirv1.ExecuteResponse_Columns{Columns: columns}})
}

// Rows gives some of those, as whole JSON lines.
func (send Responder) Rows(lines []byte) error {
	for rows := range rowlog.Cut(lines, rowsBytes) {
		if err := send(&weirv1.ExecuteResponse{Part: &weirv1.ExecuteResponse_Rows{Rows: string(rows)}}); err != nil {
			return err
		}
	}
	return nil
}
