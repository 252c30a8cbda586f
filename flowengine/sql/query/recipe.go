package query

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"sync"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
)

// source is what another node plans a statement from.
type source struct {
	kind   byte
	params []column.Type
	text   string
}

// The kinds of source.
const (
	// fromSQL has a statement as its text.
	fromSQL = 's'
	// fromExpiry has the name of a table.
	fromExpiry = 'x'
)

// sourceOf leaves out the rows of an INSERT or a COPY, which may be long and are not the owners' to compute.
func sourceOf(script *syntax.Script, statement syntax.Statement, p *plan.Statement) source {
	from := source{fromSQL, p.Params, script.Source(statement)}
	switch s := statement.(type) {
	case *syntax.Copy:
		from.text = insertInto(script, s.Into)
	case *syntax.Insert:
		if s.Query == nil {
			if from.text = insertInto(script, s.Into); s.OnConflict != nil {
				from.text += " " + script.Source(s.OnConflict)
			}
			if s.OnConflict == nil || s.OnConflict.Set == nil {
				from.params = nil
			}
		}
	}
	from.text = shapeOf(p) + from.text
	return from
}

// shapeOf returns a comment by which an owner knows whether it plans a statement as the gateway has.
func shapeOf(p *plan.Statement) string {
	if p.Shape == 0 {
		return ""
	}
	return fmt.Sprintf("/* %x */", p.Shape)
}

// errShape has the code at which a gateway reads the catalog again.
var errShape = sqlstate.Errorf(sqlstate.UndefinedTable, "a table or a view has just changed: run the statement again")

func insertInto(script *syntax.Script, t *syntax.TableName) string {
	text := "INSERT INTO " + script.Source(t.Name)
	if t.Alias.Text != "" {
		text += " AS " + script.Source(t.Alias)
	}
	return text + " DEFAULT VALUES"
}

// encoded has the version of the rows that will come back, the kind, each type with a semicolon after it, a line break, and the text.
func (s source) encoded() []byte {
	b := []byte{operator.ExchangeVersion, s.kind}
	for _, t := range s.params {
		b = append(append(b, t.String()...), ';')
	}
	return append(append(b, '\n'), s.text...)
}

var errRecipe = sqlstate.Errorf(sqlstate.InternalError, "cannot read what another node has asked for: do all run the same version of Weir?")

func (c Catalog) prepare(encoded string) (*Statement, error) {
	encoded, alike := strings.CutPrefix(encoded, string([]byte{operator.ExchangeVersion}))
	head, text, ok := strings.Cut(encoded, "\n")
	if !alike || !ok || head == "" {
		return nil, errRecipe
	}
	var params []column.Type
	for name := range strings.FieldsFuncSeq(head[1:], func(r rune) bool { return r == ';' }) {
		t, err := column.ParseType(name)
		if err != nil {
			return nil, errRecipe
		}
		params = append(params, t)
	}
	script := &syntax.Script{Name: "statement", Text: text}
	if head[0] == fromExpiry {
		t, _, err := c.Table(script, syntax.Name{Text: text}, nil)
		if err != nil {
			return nil, err
		}
		return expiry(t)
	}
	statements, err := syntax.Parse(script)
	if err != nil || len(statements) != 1 || head[0] != fromSQL {
		return nil, errRecipe
	}
	s, err := Prepare(script, statements[0], c, params)
	if err == nil && text[:statements[0].At().From] != shapeOf(s.plan) {
		return nil, errShape
	}
	return s, err
}

// task is a statement with its arguments. It has its own copy of them, since owners may be at
// work after the run has been cancelled.
type task struct {
	*Statement
	now int64
	// keep is how many of the first rows in order are enough, or 0 if a sieve is not to sort.
	keep int64
	// values is a row of the arguments.
	values []byte
}

func (r *run) newTask(keep int64) *task {
	t := &task{Statement: r.Statement, now: r.args.Now, keep: keep}
	if len(r.arguments) > 0 {
		t.values = rowcodec.Append(make([]byte, 0, 16), r.args.Values, 0)
	}
	return t
}

// A recipe has now, keep and the size of the source, then the source, and then the values.
const recipeHeader = 8 + 8 + 4

var le = binary.LittleEndian

func (t *task) Recipe() []byte {
	b := make([]byte, 0, recipeHeader+len(t.source)+len(t.values))
	b = le.AppendUint32(le.AppendUint64(le.AppendUint64(b, uint64(t.now)), uint64(t.keep)), uint32(len(t.source)))
	return append(append(b, t.source...), t.values...)
}

// taskArguments are those of the task that a sieve or a changer is at work for.
type taskArguments struct {
	expr.Arguments
	decoder *rowcodec.Decoder
}

func (a *taskArguments) load(t *task) error {
	if a.Now = t.now; len(t.arguments) == 0 {
		return nil
	} else if a.decoder == nil {
		a.decoder = rowcodec.NewDecoder(t.arguments, nil)
		a.Values = a.decoder.Batch.Cols
	}
	if a.decoder.Batch.Reset(); a.decoder.Add(t.values) != nil {
		return errRecipe
	}
	return nil
}

// Tasks keeps the plans of at most so many statements, and bytes of their text.
const (
	maxCached      = 1024
	maxCachedBytes = 2 << 20
)

// Tasks makes tasks from recipes, for one version of the catalog. Any goroutine may use it.
type Tasks struct {
	catalog Catalog
	mu      sync.RWMutex
	cached  map[string]*Statement
	bytes   int
}

// NewTasks returns one.
func NewTasks(c Catalog) *Tasks { return &Tasks{catalog: c, cached: map[string]*Statement{}} }

// Make returns the task that a recipe is of. It does not keep the recipe.
func (t *Tasks) Make(recipe []byte) (stored.Task, error) {
	if len(recipe) < recipeHeader || uint64(le.Uint32(recipe[16:])) > uint64(len(recipe)-recipeHeader) {
		return nil, errRecipe
	}
	rest, size := recipe[recipeHeader:], le.Uint32(recipe[16:])
	s, err := t.statement(rest[:size])
	if err != nil {
		return nil, err
	}
	return &task{Statement: s, now: int64(le.Uint64(recipe)), keep: int64(le.Uint64(recipe[8:])), values: bytes.Clone(rest[size:])}, nil
}

func (t *Tasks) statement(source []byte) (_ *Statement, err error) {
	t.mu.RLock()
	s := t.cached[string(source)]
	if t.mu.RUnlock(); s != nil {
		return s, nil
	}
	key := string(source)
	if s, err = t.catalog.prepare(key); err != nil || len(key) > maxCachedBytes {
		return s, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	// Any will do to forget: one that is in use is soon back.
	for other := range t.cached {
		if len(t.cached) < maxCached && t.bytes+len(key) <= maxCachedBytes {
			break
		}
		t.bytes -= len(other)
		delete(t.cached, other)
	}
	if t.cached[key] == nil {
		t.cached[key], t.bytes = s, t.bytes+len(key)
	}
	return s, nil
}
