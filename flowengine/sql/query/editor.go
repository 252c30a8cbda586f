package query

import (
	"fmt"
	"strings"

	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
)

func (t *task) NewEditor() stored.Editor {
	if p := t.plan; p.Target == nil || p.Inserts && (p.Change == nil || p.Change.Set == nil) {
		return inserter{t.Statement}
	}
	return &editor{task: t}
}

// inserter leaves the rows that are there, or else refuses them.
type inserter struct{ *Statement }

func (in inserter) Edit(edits []stored.Edit) error {
	if in.plan.Target == nil {
		return errRecipe
	}
	for i, edit := range edits {
		if edits[i].Skip = edit.Old != nil; edit.Old != nil && in.plan.Change == nil {
			return duplicate(in.plan.Target, edit.Old)
		}
	}
	return nil
}

// editor updates or deletes rows. Nothing says when it is done with, so it has only their memory of its own.
type editor struct {
	*task
	memory []byte
}

func (e *editor) Edit(edits []stored.Edit) (err error) {
	with, ok := e.changers.Get().(*editing)
	if !ok {
		with = e.newEditing()
	}
	defer e.changers.Put(with)
	if err = with.args.load(e.task); err == nil {
		e.memory, err = with.edit(edits, e.memory[:0])
	}
	return err
}

func damaged(t *stored.Table, err error) error {
	return sqlstate.Errorf(sqlstate.InternalError, "%s: %v", t.Name, err)
}

// duplicate returns the error for a row whose key is taken, in PostgreSQL's words.
func duplicate(t *stored.Table, row []byte) *sqlstate.Error {
	return &sqlstate.Error{
		Code:    sqlstate.UniqueViolation,
		Message: fmt.Sprintf("duplicate key value violates unique constraint %q", t.Name+"_pkey"),
		Detail:  string(newKeyWriter(t).write(row)) + " already exists.",
		Hint:    "to keep or change the row that is there, write INSERT … ON CONFLICT",
	}
}

// keyWriter spells the primary keys of rows, as in Key (id)=(1).
type keyWriter struct {
	key     []int
	decoder *rowcodec.Decoder
	text    []byte
	// names is the length of the part of text that is always the same.
	names int
}

func newKeyWriter(t *stored.Table) *keyWriter {
	wanted, names := make([]bool, len(t.Fields)), make([]string, len(t.Key))
	for i, field := range t.Key {
		wanted[field], names[i] = true, t.Fields[field].Name
	}
	text := []byte("Key (" + strings.Join(names, ", ") + ")=(")
	return &keyWriter{key: t.Key, decoder: rowcodec.NewDecoder(t.Fields, wanted), text: text, names: len(text)}
}

func (w *keyWriter) write(row []byte) []byte {
	w.decoder.Batch.Reset()
	if w.text = w.text[:w.names]; w.decoder.Add(row) == nil {
		for i, field := range w.key {
			if i > 0 {
				w.text = append(w.text, ", "...)
			}
			w.text = w.decoder.Batch.Cols[field].Format(w.text, 0)
		}
	}
	w.text = append(w.text, ')')
	return w.text
}
