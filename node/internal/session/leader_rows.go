package session

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
)

// jsonRows reads back the lines of the leader's answers. Unlike a table's decoder, it goes by
// the order of values and not by their names, and it reads windows.
type jsonRows struct {
	batch    column.Batch
	from     jsontext.Decoder
	unquoted []byte
}

func newJSONRows(fields []column.Field) *jsonRows {
	r := &jsonRows{}
	for _, f := range fields {
		r.batch.Cols = append(r.batch.Cols, column.NewVector(f.Type))
	}
	return r
}

func (r *jsonRows) decode(lines string) (*column.Batch, error) {
	r.from.Reset(strings.NewReader(lines), jsontext.AllowDuplicateNames(true))
	for r.batch.Reset(); ; r.batch.Len++ {
		if _, err := r.from.ReadToken(); errors.Is(err, io.EOF) {
			return &r.batch, nil
		} else if err != nil {
			return nil, err
		}
		for _, v := range r.batch.Cols {
			if err := r.add(v); err != nil {
				return nil, err
			}
		}
		if _, err := r.from.ReadToken(); err != nil {
			return nil, err
		}
	}
}

// add reads a name and its value.
func (r *jsonRows) add(v *column.Vector) error {
	if err := r.from.SkipValue(); err != nil {
		return err
	}
	value, err := r.from.ReadValue()
	switch kind := value.Kind(); {
	case err != nil:
		return err
	case kind == 'n':
		v.AppendNull()
		return nil
	case kind == '{':
		return addWindow(v, value)
	case kind == '"':
		if r.unquoted, err = jsontext.AppendUnquote(r.unquoted[:0], value); err != nil {
			return err
		}
		value = r.unquoted
	}
	return v.AppendParsed(value)
}

func addWindow(v *column.Vector, value jsontext.Value) error {
	var window struct {
		Start string `json:"start"`
		End   string `json:"end"`
	}
	if err := json.Unmarshal(value, &window); err != nil {
		return err
	}
	times := column.TimeReader{Type: column.Of(column.Timestamp)}
	start, noStart := times.Read([]byte(window.Start))
	end, noEnd := times.Read([]byte(window.End))
	v.Wides = append(v.Wides, column.WindowOf(start, end))
	return errors.Join(noStart, noEnd)
}
