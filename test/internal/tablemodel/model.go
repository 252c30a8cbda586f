// Package tablemodel runs seeded random statements against a stored table, and compares each
// answer with that of a plain slice of rows. It shares no code with what it tests.
package tablemodel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// Null is how a NULL is spelled in an Answer.
const Null = "NULL"

// Answer is what a statement gave.
type Answer struct {
	// Rows has each value as CAST to VARCHAR spells it.
	Rows [][]string
	// Count is of the rows that a write changed.
	Count int64
	// Code is the SQLSTATE of a failure, and Message its text.
	Code, Message string
}

// Exec runs a statement. args are the texts of its parameters, whose types are left to the server.
type Exec func(sql string, args []string) Answer

// Model is a table as it should be. Only one goroutine may use it, and nothing else may write to the table.
type Model struct {
	Scheme
	// NoParams has it write every value into the statement's text.
	NoParams bool

	name   string
	random *rand.Rand
	rows   []row
	// args are those of the statement that is being made.
	args []string
}

// New returns the model of an empty table.
func New(name string, s Scheme, seed uint64) *Model {
	return &Model{Scheme: s, name: name, random: rand.New(rand.NewPCG(seed, 0))}
}

// statement is one with what it may give.
type statement struct {
	sql string
	// codes has those of all its faults, of which it must report one.
	codes []string
	// after is the table once it has succeeded, and count how many rows it has then changed.
	after []row
	count int
	// result is nil for a write.
	result *result
}

// Run runs some statements, and then reads the whole table. It returns the first disagreement.
func (m *Model) Run(exec Exec, statements int) error {
	for range statements {
		if err := m.Step(exec); err != nil {
			return err
		}
	}
	return m.Check(exec)
}

// Step runs one statement.
func (m *Model) Step(exec Exec) error {
	m.args = nil
	switch n := m.random.IntN(100); {
	case n < 18 || n < 60 && len(m.rows) < 40:
		return m.compare(exec, m.insert())
	case n < 28:
		return m.compare(exec, m.update())
	case n < 32:
		return m.compare(exec, m.delete())
	case n < 78:
		return m.compare(exec, m.selection())
	default:
		return m.compare(exec, m.aggregation())
	}
}

// Check reads the whole table.
func (m *Model) Check(exec Exec) error {
	all := &result{limit: len(m.rows)}
	for _, r := range m.rows {
		all.rows = append(all.rows, resultRow{shown: r[:]})
	}
	m.args = nil
	return m.compare(exec, statement{sql: "SELECT * FROM " + m.name, result: all})
}

func (m *Model) compare(exec Exec, s statement) (err error) {
	switch got := exec(s.sql, m.args); {
	case got.Code != "" && slices.Contains(s.codes, got.Code):
	case got.Code != "" || s.codes != nil:
		err = fmt.Errorf("got the code %q (%s), want one of %v", got.Code, got.Message, s.codes)
	case s.result != nil:
		err = s.result.compare(got.Rows)
	case got.Count != int64(s.count):
		err = fmt.Errorf("it changed %d rows, want %d", got.Count, s.count)
	default:
		m.rows = s.after
	}
	if err != nil {
		return fmt.Errorf("%s: %s\nwith [%s]: %w", m.Name, s.sql, strings.Join(m.args, ", "), err)
	}
	return nil
}

func (m *Model) chance(percent int) bool { return m.random.IntN(100) < percent }

func (m *Model) pick[T any](from ...T) T { return from[m.random.IntN(len(from))] }
