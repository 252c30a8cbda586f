// Package query_test runs statements about stored rows over tables in memory.
package query_test

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/query"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/test/internal/tablemodel"
)

type database struct {
	t       testing.TB
	rows    *memoryRows
	env     query.Env
	catalog query.Catalog
	tasks   *query.Tasks
	tables  map[string]*stored.Table
	indexes map[string][]*stored.Index
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newDatabase returns one in which some statements have run.
func newDatabase(t testing.TB, seed uint64, statements ...string) *database {
	db := &database{t: t, tables: map[string]*stored.Table{}, indexes: map[string][]*stored.Index{}}
	db.rows = &memoryRows{
		random: rand.New(rand.NewPCG(seed, 1)), tasks: func() *query.Tasks { return db.tasks },
		tables: map[*stored.Table][]entry{}, building: map[*stored.Index]bool{},
	}
	db.env = query.Env{Rows: db.rows, Scratch: t.TempDir()}
	db.catalog.Table = func(script *syntax.Script, name syntax.Name, _ []string) (*stored.Table, []*stored.Index, error) {
		if db.tables[name.Text] == nil {
			return nil, nil, script.Errorf(name, "", "no table %q", name.Text).Coded(sqlstate.UndefinedTable)
		}
		return db.tables[name.Text], db.indexes[name.Text], nil
	}
	db.tasks = query.NewTasks(db.catalog)
	for _, sql := range statements {
		db.do(sql)
	}
	return db
}

func parse(sql string) (*syntax.Script, syntax.Statement, error) {
	script := &syntax.Script{Name: "test", Text: sql}
	statements, err := syntax.Parse(script)
	if err != nil {
		return nil, nil, err
	}
	return script, statements[0], nil
}

func (db *database) prepare(sql string, hints ...column.Type) *query.Statement {
	db.t.Helper()
	script, statement, err := parse(sql)
	must(db.t, err)
	s, err := query.Prepare(script, statement, db.catalog, hints)
	must(db.t, err)
	return s
}

// exec is a tablemodel.Exec.
func (db *database) exec(sql string, args []string) (answer tablemodel.Answer) {
	script, statement, err := parse(sql)
	switch s := statement.(type) {
	case nil:
	case *syntax.CreateTable:
		var t *catalog.Table
		if t, err = catalog.NewTable(script, s, plan.Bind); err == nil {
			db.tables[t.Name] = t.Stored
		}
	case *syntax.CreateIndex:
		var index *stored.Index
		if index, err = catalog.NewIndex(script, s, s.Name.Text, db.tables[s.Table.Text]); err == nil {
			db.indexes[s.Table.Text] = append(db.indexes[s.Table.Text], index)
		}
	default:
		var prepared *query.Statement
		if prepared, err = query.Prepare(script, s, db.catalog, nil); err == nil {
			return db.run(prepared, args...)
		}
	}
	return failed(answer, err)
}

func failed(answer tablemodel.Answer, err error) tablemodel.Answer {
	if err != nil {
		answer.Code, answer.Message = string(sqlstate.Of(err, sqlstate.InternalError).Code), err.Error()
	}
	return answer
}

func (db *database) run(s *query.Statement, texts ...string) (answer tablemodel.Answer) {
	var args []*column.Vector
	for i, text := range texts {
		if args = append(args, column.NewVector(s.Params[i])); text == tablemodel.Null {
			args[i].AppendNull()
		} else if err := args[i].AppendParsed([]byte(text)); err != nil {
			return failed(answer, err)
		}
	}
	result, err := s.Run(context.Background(), db.env, args, func(b *column.Batch) error {
		for row := range b.Len {
			values := make([]string, len(b.Cols))
			for i, col := range b.Cols {
				if values[i] = tablemodel.Null; !col.Nulls.Has(row) {
					values[i] = string(col.Format(nil, row))
				}
			}
			answer.Rows = append(answer.Rows, values)
		}
		return nil
	})
	answer.Count = result.Count
	return failed(answer, err)
}

// text spells an answer's rows, with a line for each, or else its error.
func text(answer tablemodel.Answer) string {
	if answer.Code != "" {
		return answer.Code + " " + answer.Message
	}
	var lines []string
	for _, row := range answer.Rows {
		lines = append(lines, strings.Join(row, "|"))
	}
	return strings.Join(lines, "\n")
}

// do runs a statement that must succeed, and returns its text.
func (db *database) do(sql string, args ...string) string {
	db.t.Helper()
	answer := db.exec(sql, args)
	if answer.Code != "" {
		db.t.Fatalf("%s: %s", sql, text(answer))
	}
	return text(answer)
}

func (db *database) expect(sql, want string, args ...string) {
	db.t.Helper()
	if got := db.do(sql, args...); got != want {
		db.t.Errorf("%s gives\n%.2000s\nwant\n%.2000s", sql, got, want)
	}
}
