package session

import (
	"context"
	"errors"

	"github.com/weirstream/weir/flowengine/column"
	front "github.com/weirstream/weir/router/session"
)

// plainStatement is a prepared one that has no plan here, and takes no parameters.
type plainStatement struct {
	run func(context.Context, front.Output) error
	// hasRows says too that it changes nothing, so that it can be begun just to see its fields.
	hasRows bool
	fields  []column.Field
}

func (p *plainStatement) Params() []column.Type { return nil }

func (p *plainStatement) Fields(ctx context.Context) ([]column.Field, error) {
	if p.hasRows && p.fields == nil {
		if err := p.run(ctx, describing{of: p}); !errors.Is(err, errDescribed) {
			return nil, err
		}
	}
	return p.fields, nil
}

func (p *plainStatement) Run(ctx context.Context, _ []*column.Vector, out front.Output) error {
	return p.run(ctx, asDescribed{out, p.fields})
}

var errDescribed = errors.New("only the columns were wanted")

// describing ends a statement at its columns, before which there is no other output.
type describing struct {
	front.Output
	of *plainStatement
}

func (d describing) Columns(fields []column.Field) error {
	d.of.fields = fields
	return errDescribed
}

// asDescribed refuses other columns than the client was told of, if it was.
type asDescribed struct {
	front.Output
	fields []column.Field
}

func (a asDescribed) Columns(fields []column.Field) error {
	if a.fields != nil && !sameColumns(a.fields, fields) {
		return errResultChanged
	}
	return a.Output.Columns(fields)
}

// showTexts gives a whole result whose values are all text.
func showTexts(out front.Output, names []string, rows [][]string) error {
	fields, b := make([]column.Field, len(names)), &column.Batch{Len: len(rows)}
	for i, name := range names {
		v := column.NewVector(column.Of(column.Text))
		for _, row := range rows {
			v.AppendText([]byte(row[i]))
		}
		fields[i], b.Cols = column.Field{Name: name, Type: v.Type}, append(b.Cols, v)
	}
	if err := out.Columns(fields); err != nil {
		return err
	}
	return out.Rows(b)
}
