// Package session owns the contract between a front end that speaks to one client, such as
// the PostgreSQL port, and whatever runs that client's SQL.
package session

import (
	"context"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// Open begins a client's session.
type Open func(Client) (Session, error)

// Client is who a session is for.
type Client struct {
	User, Database string
	// ReadOnly says that its token allows no writes.
	ReadOnly bool
	// ID tells it from the server's other clients.
	ID uint32
	// Settings are those that it begins with, and that RESET returns to.
	Settings map[string]string
	// Resumed, if it is not nil, has those that an earlier session ended with.
	Resumed map[string]string
	// Report is told of the settings that PostgreSQL's clients follow, at once and as they change.
	Report func(name, value string)
	// Leader has the cluster's leader run a script.
	Leader func(ctx context.Context, r *weirv1.ExecuteRequest, send func(*weirv1.ExecuteResponse) error) error
}

// Session is one client's settings and transaction block. Its calls and those of its
// statements do not overlap, except that one may be held up in its Output while others are made.
type Session interface {
	// Run runs a script's statements in order, up to the first that fails.
	Run(ctx context.Context, script Script, out Output) error
	// Prepare takes one statement, or none. A parameter whose declared type is zero has it inferred.
	Prepare(ctx context.Context, sql string, declared []column.Type) (Statement, error)
	// Fail must be told of each error that the client is. It fails the transaction block, and
	// returns what the client should know of earlier writes, if anything.
	Fail() (remark string)
	// Sync ends a run of statements that PostgreSQL would have made one transaction.
	Sync() Block
	// Changed returns the settings that a later session should resume.
	Changed() map[string]string
}

// Script is some statements.
type Script struct {
	// Name and ID are as in weirv1.ExecuteRequest.
	Name, Text, ID string
	// Relay, if it is set, takes the leader's answers as they are, in place of the Output.
	Relay func(*weirv1.ExecuteResponse) error
}

// Statement is a prepared one.
type Statement interface {
	Params() []column.Type
	// Fields returns the columns of its result, or nil if it gives no rows.
	Fields(ctx context.Context) ([]column.Field, error)
	// Run takes a vector of one row for each parameter.
	Run(ctx context.Context, args []*column.Vector, out Output) error
}

// Output takes what statements give. Its calls do not overlap, but any goroutine may make them.
type Output interface {
	// Columns comes before a statement's Rows, if it may have any.
	Columns([]column.Field) error
	Rows(*column.Batch) error
	// Flush says that the next rows may be long in coming.
	Flush() error
	// Done ends a statement. Its command is as PostgreSQL names it, such as "INSERT", and
	// its count is of rows, or NoCount.
	Done(command string, count int64) error
	Notice(severity Severity, message string) error
	// CopyIn gives add the rows that the client sends for a COPY. Each batch is of lines that
	// follow one another, from the one given.
	CopyIn(ctx context.Context, s *syntax.Copy, fields []column.Field, add func(b *column.Batch, line int64) error) error
	// Deallocate forgets a prepared statement, or with no name all of them.
	Deallocate(name string) error
}

// NoCount is the count of a command that has none.
const NoCount = -1

// Severity is that of a notice.
type Severity string

// The severities.
const (
	Notice  Severity = "NOTICE"
	Warning Severity = "WARNING"
)

// Block is the state of a session's transaction block, as PostgreSQL's protocol spells it.
type Block byte

// The states.
const (
	Idle    Block = 'I'
	InBlock Block = 'T'
	Failed  Block = 'E'
)
